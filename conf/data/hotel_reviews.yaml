# @package _global_
# Hotel reviews (Datafiniti): 1 or 2 stars against 4 or 5
data:
  _target_: alsweep.data.documents.HotelReviews
  path: ${data_folder:}/hotel_reviews  # holds Datafiniti_Hotel_Reviews.csv
  label_names: null  # labels in plain words, as in {pos: positive, neg: negative}
  split_seed: 0  # draws the splits; the same for every run
  reserve: 0.4  # share kept for oracle=abstaining and the neutrality model
  dev: 0.1  # share for the dev set
  test: 0.2  # share for the test set
corpus_budget:
  items: {initial: 20, batch: 50, episodes: 11}
  prefix: {episodes: 11}
