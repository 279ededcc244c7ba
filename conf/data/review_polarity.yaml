# @package _global_
# Long film reviews (Pang and Lee 2004), positive or negative
data:
  _target_: alsweep.data.documents.ReviewPolarity
  path: ${data_folder:}/review_polarity  # holds txt_sentoken/
  label_names: null  # labels in plain words, as in {pos: positive, neg: negative}
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.4  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # share for the test set
corpus_budget:
  items: {initial: 20, batch: 50, episodes: 26}
