# The items on which several fits of the learner disagree most; needs the extra `baselines`
_target_: alsweep.strategies.scikit_activeml.ScikitActiveml
query:
  _target_: skactiveml.pool.QueryByCommittee
  method: vote_entropy  # or KL_divergence, or variation_ratios
bags: 5  # the members are the run's learner, fitted to this many bootstrap samples
classifiers: []  # or these scikit-learn classifiers, each with its _target_
_citation_: |
  @inproceedings{seung1992query,
    author = {Seung, H. Sebastian and Opper, Manfred and Sompolinsky, Haim},
    title = {Query by Committee},
    booktitle = {Annual Workshop on Computational Learning Theory},
    year = {1992}}
  @inproceedings{abe1998query,
    author = {Abe, Naoki and Mamitsuka, Hiroshi},
    title = {Query Learning Strategies Using Boosting and Bagging},
    booktitle = {International Conference on Machine Learning},
    year = {1998}}
