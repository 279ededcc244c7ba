# Random items at the cheapest size: the baseline for budget=prefix
_target_: alsweep.strategies.random.RandomCheapest
