# @package _global_
# Parts of sentences against whole ones, with context at three prices; data= picks another corpus
name: spans
variants:  # one list
  - - ["strategy=random,herding,mnlp,badge"]
    - [strategy=least_confidence, strategy.marginals=true]
    - [strategy=spans, "budget.reading=0,0.1,0.3"]
hydra:
  sweeper:
    params:
      data: wnut17
      recipe: quick
      budget: tokens
      budget.initial_words: 500
      budget.batch: 500
      budget.total: 8000
      full_data: false
      seed: 0-9
