# The most typical item of each k-means cluster; needs the extra `baselines`
_target_: skactiveml.pool.TypiClust
k: 20  # an item's typicality is its closeness to this many neighbours
_citation_: |
  @inproceedings{hacohen2022active,
    author = {Hacohen, Guy and Dekel, Avihu and Weinshall, Daphna},
    title = {Active Learning on a Budget: Opposite Strategies Suit High and Low Budgets},
    booktitle = {International Conference on Machine Learning},
    year = {2022}}
