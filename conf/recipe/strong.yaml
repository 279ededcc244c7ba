# The fewest labels in English: two encoders joined, a learner that tunes itself, and herding
tagging:
  learner: adaptive_crf
  encoding: mpnet_roberta
  warm_start: herding
  strategy: herding
classification:
  learner: kernel_ridge
  encoding: mpnet_e5
  warm_start: herding
  strategy: herding
multilabel:
  learner: kernel_ridge
  encoding: mpnet_e5
  warm_start: herding
  strategy: random  # herding did no better on GoEmotions
