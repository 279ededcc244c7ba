# Static fastText vectors from Common Crawl (1.5 GB), or your own file
_target_: alsweep.encodings.static.Fasttext
path: null  # a file of word vectors; null downloads the paper's
