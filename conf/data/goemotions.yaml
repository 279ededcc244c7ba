# @package _global_
# GoEmotions (Demszky et al. 2020): comments with one or more of 28 labels
data:
  _target_: alsweep.data.benchmarks.GoEmotions
  path: ${data_folder:}/goemotions  # holds train.tsv, dev.tsv, test.tsv and emotions.txt
  label_names: null  # replaces the built-in plain words for the labels that it lists
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.0  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # unused: the makers give the dev set
  test: 0.2  # unused: the makers give the test set
corpus_budget:
  items: {initial: 250, batch: 250, episodes: 9}
