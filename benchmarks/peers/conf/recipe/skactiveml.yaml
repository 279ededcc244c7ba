# The example for text in scikit-activeml's README
classification:
  learner: skactiveml_mlp
  encoding: skactiveml_minilm
  warm_start: skactiveml_badge
  strategy: skactiveml_badge
