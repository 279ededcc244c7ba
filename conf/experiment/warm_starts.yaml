# @package _global_
# Argument mining, Table 2: the cold start against 21 warm starts
name: warm_starts
full_data: false
budget:
  episodes: 1
variants:  # each tagger with its best encoding
  - [learner=lin_crf, encoding=bert_base]
  - ["learner=bilstm_crf,bilstm_cnn_crf", encoding=bert_large]
hydra:
  sweeper:
    params:
      data: aurc
      warm_start: random,kmeans,dbscan,agglomerative
      warm_start.embedding: word2vec,glove,fasttext,bert_base,bert_large,sbert_base,sbert_large
      seed: 0-9
