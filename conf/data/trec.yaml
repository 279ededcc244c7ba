# @package _global_
# TREC questions (Li and Roth 2002), with six coarse labels
data:
  _target_: alsweep.data.benchmarks.Trec
  path: ${data_folder:}/trec  # holds train_5500.label and TREC_10.label
  label_names: null  # replaces the built-in plain words for the labels that it lists
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.0  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # unused: the makers give the test set
corpus_budget:
  items: {initial: 25, batch: 25, episodes: 9}
