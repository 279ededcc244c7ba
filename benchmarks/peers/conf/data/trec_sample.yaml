# @package _global_
# A sample of TREC's questions
data:
  _target_: benchmarks.peers.samples.Sample
  of:
    _target_: alsweep.data.benchmarks.Trec
    path: ${data_folder:}/trec
    dev: 0
  pool: 1000
  test: 500
corpus_budget:
  items: {initial: 40, batch: 40, episodes: 5}
