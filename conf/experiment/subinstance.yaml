# @package _global_
# Sub-instance paper: all methods on one corpus; data= picks another
name: subinstance
hydra:
  sweeper:
    params:
      data: imdb
      oracle: abstaining
      budget: prefix
      strategy: random,random_cheapest,subinstance_lp,subinstance_greedy,static_aal,dynamic_aal,batchrank
      strategy.diversity: mean,sum
      seed: 0-9
