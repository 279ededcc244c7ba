# Every word costs 1
_target_: alsweep.budgets.options.Tokens
# A corpus may bring its own defaults; the last value on each line holds where it does not.
initial: ${oc.select:corpus_budget.tokens.initial,64}  # items in the first batch
initial_words: null  # the first batch in words instead, so that all seeds start at the same cost
batch: ${oc.select:corpus_budget.tokens.batch,1700}  # words in each later episode
episodes: ${oc.select:corpus_budget.tokens.episodes,null}  # the first included; null: until the pool is empty
total: null  # end at this cost, the first batch included; it lifts the corpus's default episodes
reading: 0.0  # for strategy=spans: what a word costs that is shown only as context
