# Another oracle's labels with mistakes, at a rate or by a confusion matrix
_target_: alsweep.oracles.noisy.Noisy
rate: 0.1  # of documents or spans that get a mistake
mistakes: [missed, shifted, mislabelled]  # for spans, equally likely
confusion: null  # replaces the rate: {true label: {label given: chance}}
abstain: false  # for documents: also abstain as oracle=abstaining does, with the settings below
annotators: 3
subset: 0.8  # share of the training part that each annotator learns from
percentile: 75.0  # it abstains above this percentile of its uncertainty on whole documents
C: 10.0  # higher means a weaker L1 penalty
inner: gold  # the oracle whose answers get the mistakes
