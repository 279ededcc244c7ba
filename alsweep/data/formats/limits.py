"""Sizes beyond any real corpus. A file that passes one was most likely misread."""

MAX_CHARACTERS = 1_000_000  # of one text
MAX_WORDS_TO_TAG = 5_000  # of one sentence
MAX_LABELS = 1_000
MAX_LABEL_CHARACTERS = 200
MAX_NESTING = 32  # levels of JSON in one record
