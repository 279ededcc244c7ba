# @package _global_
# Argument mining, Table 6: experiment=encodings, cross-domain
defaults:
  - encodings
  - _self_
name: encodings_cross
hydra:
  sweeper:
    params:
      data: aurc_cross
