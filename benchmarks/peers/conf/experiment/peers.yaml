# @package _global_
# quick and strong against small-text and scikit-activeml, with their encodings and with ours
name: peers
full_data: false
variants:
  - ["recipe=quick,strong,small_text,skactiveml"]
  - ["recipe=small_text,skactiveml", "encoding=e5_small_smoothed,mpnet_e5"]
hydra:
  sweeper:
    params:
      data: trec_sample,ag_news_sample,banking77_sample,polarity_sample,hotels_sample,genres_sample
      seed: 100-104
