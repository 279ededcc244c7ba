# Stop at a dev score
_target_: alsweep.stops.rules.Target
score: 0.8
metric: f1  # or accuracy, precision, recall
patience: 1  # episodes in a row
