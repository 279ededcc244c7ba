# @package _global_
# Embedded sentences with pro and con spans; model-written and model-labelled, for trying the tool
data:
  _target_: alsweep.data.demo.Demo
corpus_budget:
  items: {initial: 32, batch: 32, episodes: 6}
  tokens: {initial: 32, batch: 450, episodes: 6}
