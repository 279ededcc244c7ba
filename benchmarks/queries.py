"""One query of `coreset` and `badge` on 85,000 × 384, against scikit-activeml."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from skactiveml import pool as skactiveml
from skactiveml.classifier import SklearnClassifier
from sklearn.linear_model import LogisticRegression

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Encoded
from alsweep.core.items import Item
from alsweep.core.query import Answer
from alsweep.core.tasks import CLASSIFICATION
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.encodings.hashing import Hashing
from alsweep.learners.classifiers import Logreg
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.strategies.coverage import Badge, Coreset
from benchmarks.measuring import Row, peak_megabytes, side_by_side

ITEMS, DIM, LABELLED, BATCH = 85_000, 384, 256, 64


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((ITEMS, DIM), np.float32)
    labels = vectors[:, :2].argmax(axis=1)
    items = [Item(str(n), "x", (str(label),)) for n, label in enumerate(labels)]
    corpus = Corpus(CLASSIFICATION, {"pool": items})
    context = RunContext(
        Components(Hashing(), Logreg(), budget=Items(batch=BATCH)), EncodedCorpus(corpus), Path()
    )
    vars(context)["encoded"] = Encoded(corpus.texts, lambda: vectors)
    answers = [Answer(context.allowance.query(n), items[n].labels, 0) for n in range(LABELLED)]
    pool = context.pool(answers, context.fit(context.examples(answers)), 1)

    known = np.where(np.arange(ITEMS) < LABELLED, labels, np.nan)
    classifier = SklearnClassifier(LogisticRegression(C=10), classes=[0, 1]).fit(vectors, known)
    contenders = {
        Coreset(): partial(skactiveml.CoreSet(random_state=0).query, vectors, known),
        Badge(): partial(
            skactiveml.Badge(random_state=0).query, vectors, known, classifier, fit_clf=False
        ),
    }
    for strategy, query in contenders.items():
        works = (
            partial(strategy.select, replace(pool), context.allowance, rng),
            partial(query, batch_size=BATCH),
        )
        our_peak, their_peak = map(peak_megabytes, works)
        ours, theirs = side_by_side(*works, rounds=1)
        yield Row(
            f"`{type(strategy).__name__.lower()}`, {BATCH} of {ITEMS:,} × {DIM}",
            f"{ours:.2f} s, {our_peak:.0f} MB",
            f"scikit-activeml {theirs:.1f} s, {their_peak:.0f} MB",
            f"{theirs / ours:.1f} times as fast",
        )
