# Documents: sparse TF-IDF, fitted on the pool
_target_: alsweep.encodings.tfidf.Tfidf
min_df: 3  # words in fewer documents are dropped
ngrams: 1  # 2 adds pairs of words
sublinear: true  # 1 + log(count)
