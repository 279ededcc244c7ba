# Stop when successive models agree on the pool
_target_: alsweep.stops.rules.Agreement
kappa: 0.9  # Cohen's
patience: 2  # episodes in a row
