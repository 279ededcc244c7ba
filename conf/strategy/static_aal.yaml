# Prefixes: the least confident items, all at one size
_target_: alsweep.strategies.subinstance.StaticAal
size: null  # null: the smallest on offer
