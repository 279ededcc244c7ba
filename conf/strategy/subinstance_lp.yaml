# Prefixes: items and sizes by the sub-instance paper's linear programme
_target_: alsweep.strategies.subinstance.SubinstanceLp
weight: 0.5  # of diversity against uncertainty: the paper's lambda
gamma: 1.0  # of the Gaussian kernel
diversity: mean  # over the pool; sum is the paper's literal form, and swamps uncertainty
references: 512  # in a larger pool, diversity is measured against this many random items
