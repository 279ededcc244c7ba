# Static GloVe vectors from Common Crawl (2.2 GB), or your own file
_target_: alsweep.encodings.static.Glove
path: null  # a file of word vectors; null downloads the paper's
