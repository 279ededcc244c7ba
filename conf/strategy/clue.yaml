# The centres of a k-means that weighs items by uncertainty; needs the extra `baselines`
_target_: skactiveml.pool.Clue
method: entropy  # or least_confident, or margin_sampling
_citation_: |
  @inproceedings{prabhu2021active,
    author = {Prabhu, Viraj and Chandrasekaran, Arjun and Saenko, Kate and Hoffman, Judy},
    title = {Active Domain Adaptation via Clustering Uncertainty-Weighted Embeddings},
    booktitle = {International Conference on Computer Vision},
    year = {2021}}
