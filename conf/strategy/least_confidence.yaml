# Items with the lowest probability of the likeliest label
_target_: alsweep.strategies.uncertainty.LeastConfidence
pooling: mean  # of a sentence's words: mean, sum or max
marginals: false  # the CRF's exact marginals instead of the softmax of its word scores
per_word: false  # divide by the item's length, for budget=tokens
