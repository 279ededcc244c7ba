# Stop when the model is sure of the pool
_target_: alsweep.stops.rules.Uncertainty
below: 0.2  # the mean of 1 - confidence at each item's least sure word
patience: 2  # episodes in a row
