# @package _global_
# Sub-instance paper: all methods at the four granularities
defaults:
  - subinstance
  - _self_
name: subinstance_sizes
variants:
  - ["budget.sizes=[0.3,0.7,1.0]"]
  - ["budget.sizes=[0.2,0.4,0.6,0.8,1.0]"]
  - ["budget.sizes=[0.2,0.3,0.4,0.6,0.7,0.9,1.0]"]
  - ["budget.sizes=[0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1.0]"]
