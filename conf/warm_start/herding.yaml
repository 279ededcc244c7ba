# The items that best stand for the whole pool, or in tagging for its rarer words
_target_: alsweep.strategies.herding.Herding
sharpness: 4.0  # of the kernel; higher means that an item covers only its close neighbours
candidates: 1000  # it chooses among this many random items
references: 1500  # random items or words, which stand for the pool
