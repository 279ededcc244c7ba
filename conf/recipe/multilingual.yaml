# For other languages: a multilingual encoder, a learner that tunes itself, and herding
tagging:
  learner: adaptive_crf
  encoding: xlm_roberta
  warm_start: herding
  strategy: herding
classification:
  learner: kernel_ridge
  encoding: multilingual_minilm
  warm_start: herding
  strategy: herding
multilabel:
  learner: kernel_ridge
  encoding: multilingual_minilm
  warm_start: herding
  strategy: random  # herding did no better on GoEmotions
