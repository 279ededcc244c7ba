# Items that a second model expects the learner to get wrong
_target_: alsweep.strategies.atlas.Atlas
step: 8  # items drawn between fits of the second model
pick: random  # among those predicted wrong; likeliest is Munro's original
hidden: 128
epochs: 10
lr: 0.001
batch_size: 64
