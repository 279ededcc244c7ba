# Items furthest from all that are labelled
_target_: alsweep.strategies.coverage.Coreset
