# Items whose predictions differ most from those of their labelled neighbours; needs the extra `baselines`
_target_: skactiveml.pool.ContrastiveAL
nearest_neighbors_dict: {n_neighbors: 10}
_citation_: |
  @inproceedings{margatina2021active,
    author = {Margatina, Katerina and Vernikos, Giorgos and Barrault, Lo{\"i}c and Aletras, Nikolaos},
    title = {Active Learning by Acquiring Contrastive Examples},
    booktitle = {Conference on Empirical Methods in Natural Language Processing},
    year = {2021}}
