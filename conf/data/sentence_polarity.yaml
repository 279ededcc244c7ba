# @package _global_
# Sentences from film reviews (Pang and Lee 2005), positive or negative
data:
  _target_: alsweep.data.documents.SentencePolarity
  path: ${data_folder:}/sentence_polarity  # holds rt-polaritydata/
  label_names: null  # labels in plain words, as in {pos: positive, neg: negative}
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.4  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # share for the test set
corpus_budget:
  items: {initial: 20, batch: 50, episodes: 26}
