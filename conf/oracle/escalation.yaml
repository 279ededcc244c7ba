# One oracle answers every item, and a second one the doubtful ones
_target_: alsweep.oracles.escalation.Escalation
first: zero_shot  # such as llm; its settings follow oracle. or oracle.first.
second: gold  # human for real people; price.item and price.word are what they charge
threshold: 0.8  # an answer with less confidence goes to the second; at 1, all do
disagreement: true  # so does one that the learner disagrees with
price_first: null  # of one answer, if the first is no model; null: price.item and price.word
