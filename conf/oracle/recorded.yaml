# A model's labels that you already have, from data.guess_column
_target_: alsweep.oracles.models.recorded.Recorded
model: recorded  # the name under which its labels are recorded
price_item: 0.0  # what one answer cost you, in price.unit
test_items: 0  # it is scored on this many test items, outside the budget
