# The items whose balls cover most of a subpool of 3,000; needs the extra `baselines`
_target_: skactiveml.pool.ProbCover
alpha: 0.95  # the radius is the largest at which this share of the balls lie within one cluster
# The radii to try, between vectors of unit length:
deltas: [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7,
  0.75, 0.8, 0.85, 0.9, 0.95, 1.0, 1.05, 1.1, 1.15, 1.2, 1.25, 1.3]
_citation_: |
  @inproceedings{yehuda2022active,
    author = {Yehuda, Ofer and Dekel, Avihu and Hacohen, Guy and Weinshall, Daphna},
    title = {Active Learning Through a Covering Lens},
    booktitle = {Advances in Neural Information Processing Systems},
    year = {2022}}
