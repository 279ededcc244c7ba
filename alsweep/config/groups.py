"""The config groups."""

# Each group of components, with the method that its options must have.
GROUPS = {
    "data": "load",
    "learner": "fit",
    "encoding": "encode",
    "warm_start": "select",
    "strategy": "select",
    "oracle": "answer",
    "budget": "tariff",
    "stop": "judge",
}
GROUP_NAMES = (*GROUPS, "launcher", "experiment")

# For the groups that config.yaml leaves open until the corpus has been read.
TASK_DEFAULTS = {
    "tagging": {"learner": "lin_crf", "encoding": "minilm"},
    "classification": {"learner": "logreg", "encoding": "tfidf"},
}
