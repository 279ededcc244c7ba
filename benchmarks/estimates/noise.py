"""Planted noise, found by us and by cleanlab from the same probabilities."""

from collections.abc import Iterator

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score, f1_score

from alsweep.core.inputs import Examples
from alsweep.project.assessment import WORTH_A_LOOK, chances_wrong
from alsweep.project.estimate import LeftOut
from alsweep.utils.streams import stream
from benchmarks.estimates.projects import BUDGET, Record
from benchmarks.estimates.samples import project_of

LABELS, NOISE = 400, 0.1


def planted(data: str, seed: int) -> Iterator[Record]:
    context, rng = project_of(f"{data} {BUDGET}", seed), stream(seed, "noise")
    clean, count = context.gold("pool").subset(np.arange(LABELS)), len(context.corpus.labels)
    is_wrong = rng.permutation(LABELS) < NOISE * LABELS
    labels = (clean.labels + is_wrong * rng.integers(1, count, LABELS)) % count
    noisy = Examples(clean.inputs, labels)
    predicted = LeftOut.left_out(context, noisy, context.fit(noisy), rng)
    listed = (chances_wrong(predicted) >= WORTH_A_LOOK) & (predicted.labels != labels)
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
