# Documents: the start of an item costs less than the whole
_target_: alsweep.budgets.options.Prefix
# A corpus may bring its own defaults; the last value on each line holds where it does not.
initial: ${oc.select:corpus_budget.prefix.initial,20}  # items in the first batch
batch: ${oc.select:corpus_budget.prefix.batch,50}  # cost in each later episode
episodes: ${oc.select:corpus_budget.prefix.episodes,26}  # the first included; null: until the pool is empty
total: null  # end at this cost, the first batch included; it lifts the corpus's default episodes
sizes: [0.2, 0.4, 0.6, 0.8, 1.0]
prices: null  # one for each size; null: 5 × size, which is the paper's 1, 2, 3, 4, 5
