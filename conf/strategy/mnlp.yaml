# Items whose best labelling is least likely, per word
_target_: alsweep.strategies.uncertainty.Mnlp
per_word: false  # divide by the item's length, for budget=tokens
