"""The situations that a component must cope with, as runs on small corpora."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.budgets.options import Items, Prefix, Tokens
from alsweep.composing.compatibility import check_compatible
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.needs import Need
from alsweep.core.spans import OUTSIDE, spans_of, tags_of
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING, Task
from alsweep.core.texts import Texts
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.encodings.hashing import Hashing
from alsweep.learners.classifiers import Logreg, Mlp
from alsweep.learners.taggers import LinCrf
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.oracles.abstaining import Abstaining
from alsweep.strategies.spans import Spans
from alsweep.utils.arrays import Matrix, dense
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import limited_threads

LABELS = ("blue", "green", "red")


@dataclass(frozen=True)
class DenseHashing(Hashing):
    provides: ClassVar = (Need.DENSE,)

    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        return dense(super().encode(texts, pool, device))


def _cases() -> Iterator[tuple[str, Corpus, Components]]:
    sentences, documents, several = map(planted_corpus, (TAGGING, CLASSIFICATION, MULTILABEL))
    few_sentences, few_documents = planted_corpus(TAGGING, 7), planted_corpus(CLASSIFICATION, 7)
    tagging = Components(Hashing(32), LinCrf(lr=0.1, max_epochs=3), budget=Items(6, 9, 3))
    in_words = Tokens(batch=23, episodes=3, initial_words=30, reading=0.1)
    parts = replace(tagging, strategy=Spans(), budget=in_words)
    sparse = Components(Hashing(document_dim=64), Logreg(), budget=Items(6, 9, 3))
    network = replace(sparse, encoding=DenseHashing(document_dim=64), learner=Mlp(max_epochs=3))
    prefixes = replace(sparse, budget=Prefix(6, 14, 3), oracle=Abstaining())
    yield "sentences", sentences, tagging
    yield "a budget in words", sentences, replace(tagging, budget=Tokens(6, 23, 3))
    yield "sentences that run out", few_sentences, replace(tagging, budget=Items(2, 4))
    yield "spans, in parts of sentences", with_spans(sentences), parts
    yield "parts that run out", with_spans(few_sentences), replace(parts, budget=Tokens(3, 14))
    yield "sparse documents", documents, sparse
    yield "dense documents", documents, network
    yield "a first batch of one class", documents, replace(network, budget=Items(1, 9, 3))
    yield "several labels, sparse", several, sparse
    yield "several labels, dense", several, replace(network, budget=Items(1, 9, 3))
    yield "prefixes and abstentions", documents, prefixes
    yield "dense prefixes", documents, replace(network, budget=Prefix(6, 14, 3))
    yield "documents that run out", few_documents, replace(prefixes, budget=Prefix(2, 14))


def for_each_case(group: str, component: Any, check: Callable[[RunContext], None]) -> None:
    """Check every case that the component's `tasks`, `needs` and `check` admit."""
    refusals = []
    for name, corpus, components in (cases := list(_cases())):
        with tempfile.TemporaryDirectory() as folder:
            context = RunContext(
                replace(components, **{group: component}), EncodedCorpus(corpus), Path(folder)
            )
            names = {key: type(part).__name__ for key, part in context.components.by_group.items()}
            try:
                check_compatible(context, {"data": name, **names})
            except InputError as refusal:
                refusals.append(refusal)
                continue
            try:
                with limited_threads(1):
                    check(context)
            except Exception as error:
                error.add_note(f"In the case: {name}")
                raise
    if len(refusals) == len(cases):
        raise AssertionError(f"The {group} was refused in every case: {refusals[0]}")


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
