# @package _global_
# As `baselines`, for tagging and for documents with several labels, which `cal` does not serve
name: baselines_other_tasks
full_data: false
variants:  # two lists, crossed
  - - ["data=aurc,wnut17", budget.episodes=5]
    - [data=goemotions, budget.episodes=4]
  - - [warm_start=herding, strategy=herding]
    - ["strategy=random,margin,badge,herding,typiclust,probcover,committee", warm_start=random]
hydra:
  sweeper:
    params:
      recipe: quick
      seed: 100-109
