# @package _global_
# Sub-instance paper: all methods at the six budgets
defaults:
  - subinstance
  - _self_
name: subinstance_budgets
hydra:
  sweeper:
    params:
      budget.batch: 25,40,50,75,90,100
