# @package _global_
# Embedded short reviews; model-written and model-labelled, for trying the tool
data:
  _target_: alsweep.data.demo.DemoDocuments
  label_names: null  # labels in plain words, as in {pos: positive, neg: negative}
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.3  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # share for the test set
corpus_budget:
  items: {initial: 20, batch: 20, episodes: 7}
  prefix: {batch: 20, episodes: 7}
