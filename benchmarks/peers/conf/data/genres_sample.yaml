# @package _global_
# A sample of UD English EWT's sentences, labelled by genre
data:
  _target_: benchmarks.peers.samples.Sample
  of:
    _target_: benchmarks.peers.samples.WebGenres
    path: ${data_folder:}/ud_ewt/en_ewt-ud-dev.conllu
    dev: 0
    test: 0.25
  pool: 1000
  test: 500
corpus_budget:
  items: {initial: 40, batch: 40, episodes: 5}
