# Documents: logistic regression
_target_: alsweep.learners.classifiers.Logreg
C: 10.0  # higher means a weaker L2 penalty
balanced: false  # weigh the classes equally
max_iter: 1000
