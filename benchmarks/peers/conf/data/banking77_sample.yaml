# @package _global_
# A sample of Banking77
data:
  _target_: benchmarks.peers.samples.Sample
  of:
    _target_: alsweep.data.benchmarks.Banking77
    path: ${data_folder:}/banking77
    dev: 0
  pool: 1500
  test: 500
corpus_budget:
  items: {initial: 77, batch: 77, episodes: 5}
