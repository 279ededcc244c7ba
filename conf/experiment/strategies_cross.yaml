# @package _global_
# Argument mining, Tables 3 and 5: experiment=strategies, cross-domain
defaults:
  - strategies
  - _self_
name: strategies_cross
hydra:
  sweeper:
    params:
      data: aurc_cross
