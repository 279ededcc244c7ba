"""What follows from stored predictions: each test item's part in a score, and scores by label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from alsweep.core.scoring import Scorer
from alsweep.pages.tables import Table
from alsweep.storage.predictions import HeldOut
from alsweep.study.report.estimates import ROUNDING, Estimate
from alsweep.study.report.variants import Run, Variant
from alsweep.utils.arrays import Floats, Ints, bounds_of, ranges
from alsweep.utils.wording import amount, points


@dataclass(frozen=True)
class Predicted:
    scorer: Scorer
    gold: HeldOut
    episodes: Sequence[Ints]

    @classmethod
    def of(cls, run: Run, split: str) -> "Predicted | None":
        """The run's stored predictions on this split, or None if it has none."""
        stored = run.predictions(split)
        return cls(run.scorer, *stored) if stored else None

    def on(self, ids: Sequence[str]) -> "Predicted":
        """Some of its items."""
        place_of = {name: place for place, name in enumerate(self.gold.ids)}
        places = np.array([place_of[name] for name in ids])
        positions = np.diff(self.gold.bounds)[places]
        rows = ranges(self.gold.bounds[places], positions)
        gold = HeldOut(ids, self.gold.labels[rows], bounds_of(positions))
        return Predicted(self.scorer, gold, [predicted[rows] for predicted in self.episodes])

    def scores(self, metric: str) -> Floats:
        tallies = (self.scorer.tally(self.gold, predicted) for predicted in self.episodes)
        return np.array([self.scorer.score(metric, tally) for tally in tallies])

    def influences(self, metric: str) -> Floats:
        """Each item's pull on each episode's score, by the jackknife: (episodes, items).

        The squares of a row add up to the variance of that score over test sets.
        """
        without = np.array(
            [self.scorer.without_each_item(metric, self.gold, each) for each in self.episodes]
        )
        pulls = (without.mean(axis=1, keepdims=True) - without) * np.sqrt(1 - 1 / without.shape[1])
        return pulls.astype(np.float32)  # those of all runs are held at once


def with_items(estimate: Estimate, influences: Sequence[tuple[HeldOut, Floats]]) -> Estimate:
    """With the doubt that comes from the test items, whose pulls are given for each seed.

    That is the covariance of two seeds' results that comes from the items that they have in
    common. What an item does to one seed alone is in the variance over seeds already. The degrees
    of freedom are few where a few items decide, as those of a rare label do.
    """
    seeds, estimate = len(influences), replace(estimate, items=len(influences[0][1]))
    if seeds < 2:
        return estimate
    by_split: dict[HeldOut, Floats] = {}
    for split, pulls in influences:
        by_split[split] = by_split.get(split, 0) + pulls
    _, places = np.unique([name for split in by_split for name in split.ids], return_inverse=True)
    squares = np.bincount(places, np.concatenate(list(by_split.values()))) ** 2
    own = float(sum(pulls @ pulls for _, pulls in influences))
    shared = float(squares.sum() - own) / (seeds * (seeds - 1))
    estimate = replace(estimate, item_deviation=sqrt(max(own / seeds - max(shared, 0), 0)))
    if shared <= ROUNDING**2:
        return estimate
    spread = max(squares.var() / squares.mean() ** 2, 2)  # 2 for normally distributed items
    freedom = float(2 * (len(squares) - 1) / spread)
    return replace(estimate, item_variance=shared, item_freedom=freedom)


@dataclass(frozen=True)
class LabelScores:
    """Means over seeds, at each run's last episode."""

    counts: dict[str, float]  # in the gold labels
    f1: dict[Variant, dict[str, float]]


def label_scores(variants: Sequence[Variant], split: str) -> LabelScores | None:
    """Each label's last F1, for the variants that stored all predictions. None if none did."""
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


def label_table(scores: LabelScores, split: str) -> Table:
    rarest_first = sorted(scores.counts, key=scores.counts.__getitem__)
    return Table(
        "labels",
        f"Each label's {split} F1 at the last episode, as a mean over seeds, the rarest first. "
        "To compare the variants on one label, use --metric f1:LABEL.",
        ["Label", f"In the {split} set", *(variant.name for variant in scores.f1)],
        [
            [label, amount(scores.counts[label]), *(points(f1[label]) for f1 in scores.f1.values())]
            for label in rarest_first
        ],
    )
