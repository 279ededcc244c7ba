# A good model; the budget or a stop rule ends the labelling
_target_: alsweep.goals.options.GoodModel
