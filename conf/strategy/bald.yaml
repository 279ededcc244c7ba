# Items on which dropout masks disagree most
_target_: alsweep.strategies.uncertainty.Bald
passes: 10
pooling: mean  # of a sentence's words: mean, sum or max
per_word: false  # divide by the item's length, for budget=tokens
