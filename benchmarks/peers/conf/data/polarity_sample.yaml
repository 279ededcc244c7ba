# @package _global_
# A sample of the sentences from film reviews
data:
  _target_: benchmarks.peers.samples.Sample
  of:
    _target_: alsweep.data.documents.SentencePolarity
    path: ${data_folder:}/sentence_polarity
    dev: 0
  pool: 1000
  test: 500
corpus_budget:
  items: {initial: 40, batch: 40, episodes: 5}
