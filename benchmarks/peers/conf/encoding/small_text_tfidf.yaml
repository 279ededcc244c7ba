# TF-IDF as in small-text's quick start
_target_: benchmarks.peers.with_small_text.Tfidf
