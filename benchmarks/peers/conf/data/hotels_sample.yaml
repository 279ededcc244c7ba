# @package _global_
# The first 50 words of the hotel reviews
data:
  _target_: benchmarks.peers.samples.Sample
  of:
    _target_: alsweep.data.documents.HotelReviews
    path: ${data_folder:}/hotel_reviews
    dev: 0
    test: 0.35
  pool: 800
  test: 500
  words: 50
corpus_budget:
  items: {initial: 40, batch: 40, episodes: 5}
