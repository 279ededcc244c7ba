# The items that best stand for those that the model is unsure of
_target_: alsweep.strategies.herding.Herding
sharpness: 4.0  # of the kernel; higher means that an item covers only its close neighbours
candidates: 500  # it chooses among this many of the least sure items
references: 1500  # random items, which stand for the pool
