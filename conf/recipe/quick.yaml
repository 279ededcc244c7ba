# For a laptop: one small English encoder, a learner that tunes itself, and herding
tagging:
  learner: adaptive_crf
  encoding: e5_small_words
  warm_start: herding
  strategy: herding
classification:
  learner: kernel_ridge
  encoding: e5_small_smoothed
  warm_start: herding
  strategy: herding
multilabel:
  learner: kernel_ridge
  encoding: e5_small  # smoothing lowered F1 on GoEmotions
  warm_start: herding
  strategy: random  # herding did no better on GoEmotions
