# Prefixes: uncertainty for its cost, learning which prefixes get answers
_target_: alsweep.strategies.subinstance.DynamicAal
