# The items that best cover a subpool of 3,000 under a Gaussian kernel; needs the extra `baselines`
_target_: skactiveml.pool.MaxHerding
metric_dict: {gamma: 1.0}  # of the kernel, between vectors of unit length
_citation_: |
  @inproceedings{bae2024generalized,
    author = {Bae, Wonho and Noh, Junhyug and Sutherland, Danica J.},
    title = {Generalized Coverage for More Robust Low-Budget Active Learning},
    booktitle = {European Conference on Computer Vision},
    year = {2024}}
