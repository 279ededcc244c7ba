# @package _global_
# SRAA Usenet posts (McCallum) without their headers, aviation or auto
data:
  _target_: alsweep.data.documents.Sraa
  path: ${data_folder:}/sraa  # holds a folder per newsgroup
  label_names: null  # labels in plain words, as in {pos: positive, neg: negative}
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.4  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # share for the test set, unless the folders give one
corpus_budget:
  items: {initial: 20, batch: 50, episodes: 26}
