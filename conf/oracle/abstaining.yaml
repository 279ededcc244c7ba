# Documents: simulated annotators who abstain when what they see is too little
_target_: alsweep.oracles.abstaining.Abstaining
annotators: 3
subset: 0.8  # share of the training part that each annotator learns from
percentile: 75.0  # it abstains above this percentile of its uncertainty on whole documents
C: 10.0  # higher means a weaker L1 penalty
inner: gold  # the oracle that answers when they do not abstain
