# @package _global_
# IMDB film reviews (Maas et al. 2011), positive or negative
data:
  _target_: alsweep.data.documents.Imdb
  path: ${data_folder:}/imdb  # holds aclImdb/
  label_names: null  # labels in plain words, as in {pos: positive, neg: negative}
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.4  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # unused: the makers give the test set
corpus_budget:
  items: {initial: 20, batch: 50, episodes: 26}
