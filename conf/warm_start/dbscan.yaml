# Equal draws from DBSCAN clusters of the pool
_target_: alsweep.warm_starts.clustered.Dbscan
# encoding (the mean of the learner's vectors), word2vec, glove, fasttext, bert_base, bert_large,
# sbert_base, sbert_large, minilm, or the full name or folder of a sentence-transformers model
embedding: encoding
path: null  # a file of word vectors, for word2vec, glove or fasttext
search: [0.1, 0.51, 0.01]  # eps: first, last, stride
min_points: 5
