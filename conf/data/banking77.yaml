# @package _global_
# Banking77 (Casanueva et al. 2020): customers' questions, with 77 intents
data:
  _target_: alsweep.data.benchmarks.Banking77
  path: ${data_folder:}/banking77  # holds train.csv and test.csv
  label_names: null  # replaces the built-in plain words for the labels that it lists
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.0  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # unused: the makers give the test set
corpus_budget:
  items: {initial: 77, batch: 77, episodes: 9}
