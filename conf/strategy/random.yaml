# Random items, at random sizes under budget=prefix: the baseline
_target_: alsweep.strategies.random.Random
