# small-text's linear SVM with confidences
_target_: benchmarks.peers.with_small_text.Svm
