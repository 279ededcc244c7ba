# small-text's quick start for a CPU, with the strategy of its SetFit tutorial
classification:
  learner: small_text_svm
  encoding: small_text_tfidf
  strategy: small_text_ties
