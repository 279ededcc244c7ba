"""Planted noise, found by us and by cleanlab from the same probabilities."""

from collections.abc import Iterator

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score, f1_score

from alsweep.core.inputs import Examples
from alsweep.project.assessment.folds import cross_validated, dealt
from alsweep.project.assessment.suspects import chances_wrong, suspects
from alsweep.utils.streams import stream
from benchmarks.estimates.projects import BUDGET, Record
from benchmarks.estimates.samples import project_of

LABELS, NOISE = 400, 0.1


def planted(data: str, seed: int) -> Iterator[Record]:
    context, rng = project_of(f"{data} {BUDGET}", seed), stream(seed, "noise")
    clean, count = context.gold("pool").subset(np.arange(LABELS)), len(context.corpus.labels)
    is_wrong, everything = rng.permutation(LABELS) < NOISE * LABELS, np.ones(LABELS, bool)
    labels = (clean.labels + is_wrong * rng.integers(1, count, LABELS)) % count
    noisy, folds = Examples(clean.inputs, labels), dealt(everything, rng)
    predicted = cross_validated(context, noisy, folds)
    listed = np.isin(clean.inputs.ids, [s.item for s in suspects(predicted, context.corpus)])
    found = {
        "alsweep": (chances_wrong(predicted), listed),
        "cleanlab": (
            -get_label_quality_scores(labels, predicted.probabilities),
            find_label_issues(labels, predicted.probabilities, n_jobs=1),
        ),
    }
    for method, (doubt, flagged) in found.items():
        yield {
            "method": method,
            "ranking": average_precision_score(is_wrong, doubt),
            "list": f1_score(is_wrong, flagged),
        }
