# @package _global_
# Argument mining, Table 6: each tagger and encoding on full data
name: encodings
budget:
  episodes: 1  # the study is of the full-data fit
hydra:
  sweeper:
    params:
      data: aurc
      learner: lin_crf,bilstm_crf,bilstm_cnn_crf
      encoding: word2vec,glove,fasttext,bert_base,bert_large
      seed: 0-9
