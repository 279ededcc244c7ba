# Only the budget or an empty pool ends a run
_target_: alsweep.stops.rules.Never
