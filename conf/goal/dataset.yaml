# Every row labelled, by people or by the model, with a guarantee on how many are wrong
_target_: alsweep.goals.options.Dataset
error: 0.05  # the share of all rows that may be wrong
confidence: 0.95
