"""Each label's own score, so that a rare one is not hidden in a mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from alsweep.study.report.statistics.predicted import Predicted
from alsweep.study.report.statistics.variants import Variant


@dataclass(frozen=True)
class LabelScores:
    """Means over seeds, at each run's last episode."""

    counts: dict[str, float]  # in the gold labels
    f1: dict[Variant, dict[str, float]]


def label_scores(variants: Sequence[Variant], split: str) -> LabelScores | None:
    """Of the variants whose runs all stored their predictions; None if there are none."""
    kinds, counts, scores = variants[0].first_run.scorer.kinds, [], {}
    for variant in variants:
        rows = []
        for run in variant.runs.values():
            if last := Predicted.of(replace(run, episodes=run.episodes[-1:]), split):
                tally = last.scorer.tally(last.gold, last.episodes[0])
                rows.append([last.scorer.score(f"f1:{kind}", tally) for kind in kinds])
                counts.append(tally.wanted[0])
        if len(rows) == len(variant.runs):
            scores[variant] = dict(zip(kinds, np.mean(rows, axis=0).tolist(), strict=True))
    if not scores:
        return None
    return LabelScores(dict(zip(kinds, np.mean(counts, axis=0).tolist(), strict=True)), scores)
