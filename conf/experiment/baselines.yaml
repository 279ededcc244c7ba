# @package _global_
# Eight strategies and three first batches with quick's encoder and learner, on six corpora
name: baselines
full_data: false
variants:  # two lists, crossed
  - - ["data=trec,ag_news,banking77"]
    - - data=sentence_polarity
      - data.label_names={neg:negative,pos:positive}
      - data.reserve=0
      - budget.initial=25
      - budget.batch=25
      - budget.episodes=9
    - - data=hotel_reviews,movie_plots
      - data.reserve=0
      - budget.initial=25
      - budget.batch=25
      - budget.episodes=9
  - - ["warm_start=herding,typiclust", strategy=herding]
    - ["strategy=random,margin,badge,herding,typiclust,probcover,cal,committee", warm_start=random]
hydra:
  sweeper:
    params:
      recipe: quick
      seed: 100-109
