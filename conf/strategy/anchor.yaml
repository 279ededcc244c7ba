# Another strategy, on the neighbours of each label's examples: for rare labels and huge pools
_target_: alsweep.strategies.anchor.Anchor
inner: margin  # the strategy that chooses among them
anchors: 10  # labelled items for each label
neighbours: 50  # of each anchor
size: 500  # the most similar neighbours that are kept
