"""Small made-up corpora whose labels follow from their words."""

from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.random import Generator

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.spans import OUTSIDE, spans_of, tags_of
from alsweep.core.tasks import Task

LABELS = ("blue", "green", "red")


def planted_corpus(task: Task, pool: int = 60, seed: int = 0) -> Corpus:
    rng = np.random.default_rng(seed)
    sizes = {"pool": pool, "dev": 30, "test": 30, "reserve": 80 * (not task.labels_words)}
    splits = {
        split: [_item(f"{split}{number}", task, rng) for number in range(size)]
        for split, size in sizes.items()
    }
    return Corpus(task, splits, LABELS)


def with_spans(corpus: Corpus) -> Corpus:
    """The same sentences with BIO tags. The first label marks the words outside any span."""

    def tagged(item: Item) -> Item:
        spans = spans_of(item.labels or (), bio=False, outside=LABELS[0])
        tags = tags_of(spans, len(item.tokens or ()), bio=True)
        return replace(item, labels=tags, opinions=(tags,) * len(item.opinions))

    splits = {split: list(map(tagged, items)) for split, items in corpus.splits.items()}
    return Corpus(corpus.task, splits, [OUTSIDE, *(f"{p}-{k}" for k in LABELS[1:] for p in "BI")])


def _item(name: str, task: Task, rng: Generator) -> Item:
    def word(label: str) -> str:
        return f"{label if rng.random() < 0.7 else 'any'}{rng.integers(6)}"

    if task.labels_words:
        labels = tuple(map(str, np.repeat(rng.choice(LABELS, 2), rng.integers([1, 0], 6))))
        words = tuple(map(word, labels))
        return Item(name, " ".join(words), labels, words, opinions=(labels,) * 5)
    count = 1 if task.one_label else rng.choice([0, 1, 1, 2, 2])
    labels = tuple(sorted({str(rng.choice(LABELS)) for _ in range(count)}))
    sources = cycle(labels or ["any"])
    text = " ".join(word(next(sources)) for _ in range(rng.integers(1, 15)))
    return Item(name, text, labels, opinions=(labels,) * 5)
