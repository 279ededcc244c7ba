# The corpus's own labels
_target_: alsweep.oracles.base.Gold
