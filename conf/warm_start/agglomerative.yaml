# Equal draws from Ward clusters of the pool
_target_: alsweep.warm_starts.clustered.Agglomerative
# encoding (the mean of the learner's vectors), word2vec, glove, fasttext, bert_base, bert_large,
# sbert_base, sbert_large, minilm, or the full name or folder of a sentence-transformers model
embedding: encoding
path: null  # a file of word vectors, for word2vec, glove or fasttext
search: [10, 151, 5]  # distance: first, last, stride
