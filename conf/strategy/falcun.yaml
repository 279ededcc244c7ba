# Unsure items with varied predictions; needs the extra `baselines`
_target_: skactiveml.pool.Falcun
gamma: 10  # higher is greedier, and 0 is random
_citation_: |
  @inproceedings{gilhuber2024falcun,
    author = {Gilhuber, Sandra and Beer, Anna and Ma, Yunpu and Seidl, Thomas},
    title = {{FALCUN}: A Simple and Efficient Deep Active Learning Strategy},
    booktitle = {Machine Learning and Knowledge Discovery in Databases},
    year = {2024}}
