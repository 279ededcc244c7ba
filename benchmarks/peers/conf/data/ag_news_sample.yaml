# @package _global_
# A sample of AG News
data:
  _target_: benchmarks.peers.samples.Sample
  of:
    _target_: alsweep.data.benchmarks.AgNews
    path: ${data_folder:}/ag_news
    dev: 0
  pool: 800
  test: 500
corpus_budget:
  items: {initial: 40, batch: 40, episodes: 5}
