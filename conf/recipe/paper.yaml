# The papers' choices, with random sampling: lin_crf on minilm for tagging, else logreg on tfidf
# These are each task's own defaults, so there is nothing to change.
{}
