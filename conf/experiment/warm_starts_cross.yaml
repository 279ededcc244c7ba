# @package _global_
# Argument mining, Table 2: experiment=warm_starts, cross-domain
defaults:
  - warm_starts
  - _self_
name: warm_starts_cross
hydra:
  sweeper:
    params:
      data: aurc_cross
