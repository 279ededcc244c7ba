# A random first batch: the paper's cold start
_target_: alsweep.strategies.random.Random
