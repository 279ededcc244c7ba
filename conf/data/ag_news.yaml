# @package _global_
# AG News (Gulli; Zhang et al. 2015), in four sections; for non-commercial use
data:
  _target_: alsweep.data.benchmarks.AgNews
  path: ${data_folder:}/ag_news  # holds train.csv and test.csv, or test.csv alone
  label_names: null  # replaces the built-in plain words for the labels that it lists
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.0  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # share for the test set, if there is no train.csv
corpus_budget:
  items: {initial: 25, batch: 25, episodes: 9}
