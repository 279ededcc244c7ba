# Prefixes: the best expected gain for its cost, one query at a time
_target_: alsweep.strategies.subinstance.SubinstanceGreedy
weight: 0.5  # of diversity against uncertainty: the paper's lambda
gamma: 1.0  # of the Gaussian kernel
