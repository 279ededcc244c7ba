# Items with large and varied gradients
_target_: alsweep.strategies.coverage.Badge
