# @package _global_
# Argument mining, Tables 3 and 5: random from a cold start, the other strategies from a warm one
name: strategies
variants:  # two lists, crossed
  - - [strategy=random, warm_start=random]
    - - strategy=least_confidence,margin,entropy,atlas,cluster_random,cluster_least_confidence,cluster_margin,cluster_entropy,cluster_representative,cluster_diversity
      - warm_start=kmeans
  - - [learner=lin_crf, encoding=bert_base]
    - ["learner=bilstm_crf,bilstm_cnn_crf", encoding=bert_large]
hydra:
  sweeper:
    params:
      data: aurc
      seed: 0-9
