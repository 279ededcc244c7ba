# Static word2vec vectors from Google News (1.7 GB), or your own file
_target_: alsweep.encodings.static.Word2vec
path: null  # a file of word vectors; null downloads the paper's
