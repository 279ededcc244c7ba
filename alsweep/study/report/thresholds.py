"""The effort it takes to reach a share of the full-data score."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isinf

import numpy as np

from alsweep.pages.tables import Table
from alsweep.storage.records import THRESHOLDS
from alsweep.study.report.curves import Curve, SeedCurves, View
from alsweep.study.report.estimates import ROUNDING, SEEDS_FOR_SPREAD, bootstrap_interval
from alsweep.study.report.variants import Variant, paired_runs
from alsweep.utils.arrays import Floats
from alsweep.utils.wording import amount, counted

_RESAMPLES = 2000


@dataclass(frozen=True)
class Crossing:
    """Where a variant's mean curve first reaches a threshold. Infinity: not by `end`."""

    threshold: str
    target: float
    at: float
    interval: tuple[float, float] | None  # resampling only a few seeds would make it too narrow
    end: float
    reached_by: int  # seeds, each against its own full-data score
    seeds: int


@dataclass(frozen=True)
class SameScore:
    """Where a variant's mean curve and its baseline's reach the same score."""

    threshold: str | None  # a share of the full-data score; None: the baseline's last score
    variant_at: float
    baseline_at: float


def crossings(variant: Variant, view: View) -> list[Crossing]:
    """One per threshold, from the seeds that have a full-data fit."""
    runs = [run for run in variant.runs.values() if view.full_score(run) is not None]
    if not runs:
        return []
    curves, full = view.curves(runs), np.array(view.full_scores(runs))
    bundle, seeds = SeedCurves.of(curves), len(runs)
    weights = np.random.default_rng(0).multinomial(seeds, [1 / seeds] * seeds, _RESAMPLES) / seeds
    xs, ys = weights @ bundle.xs, weights @ bundle.ys
    found = []
    for threshold in THRESHOLDS:
        targets = _share(threshold) * full
        resampled = _first_reaching(xs, ys, weights @ targets)
        found.append(
            Crossing(
                threshold,
                target=float(targets.mean()),
                at=_reaches(bundle.mean, targets.mean()),
                interval=bootstrap_interval(resampled, seeds)
                if seeds >= SEEDS_FOR_SPREAD
                else None,
                end=float(bundle.mean.x[-1]),
                reached_by=int(np.isfinite(list(map(_reaches, curves, targets))).sum()),
                seeds=seeds,
            )
        )
    return found


def race(variant: Variant, baseline: Variant, view: View) -> SameScore | None:
    """To the lowest threshold that is not already reached after the first batch.

    Different models share no full-data score, so they race to what the baseline ends with.
    """
    our_runs, their_runs = paired_runs(variant, baseline)
    ours, theirs = (SeedCurves.of(view.curves(runs)).mean for runs in (our_runs, their_runs))
    targets: dict[str | None, float] = {None: theirs.y[-1]}
    if (full := view.full_scores(their_runs)) and full == view.full_scores(our_runs):
        targets = {threshold: _share(threshold) * float(np.mean(full)) for threshold in THRESHOLDS}
    for threshold, target in targets.items():
        our_x, their_x = _reaches(ours, target), _reaches(theirs, target)
        if our_x == ours.x[0] and their_x == theirs.x[0]:
            continue
        if min(our_x, their_x) > min(ours.x[-1], theirs.x[-1]):
            return None  # the shorter curve might have been first
        return SameScore(threshold, our_x, their_x)
    return None


def _share(threshold: str) -> float:
    return int(threshold) / 100


def _reaches(curve: Curve, target: float) -> float:
    return float(_first_reaching(curve.x[None], curve.y[None], np.array([target]))[0])


def _first_reaching(xs: Floats, ys: Floats, targets: Floats) -> Floats:
    return np.where(ys >= targets[:, None] - ROUNDING, xs, np.inf).min(axis=1)


def threshold_table(
    by_variant: Mapping[Variant, list[Crossing]], view: View, corpus: str, brief: bool = False
) -> Table:
    what = f"{view.axis.title} to reach a share of the full-data {view.score_name}"
    caption = (
        f"{what}: where the mean curve crosses, a 95% interval (from five seeds on), and how "
        'many seeds get there. "> N" means not reached by N, where the curve ends.'
    )
    return Table(
        "thresholds",
        f"{what} on {corpus} (and seeds that reach it):" if brief else caption,
        ["Variant", *(f"{threshold}%" for threshold in THRESHOLDS)],
        [
            [variant.name, *(_crossing(each, brief) for each in crossings)]
            for variant, crossings in by_variant.items()
        ],
    )


def _crossing(crossing: Crossing, brief: bool) -> str:
    at, *interval = (
        f"> {amount(crossing.end)}" if isinf(x) else amount(x)
        for x in (crossing.at, *(crossing.interval or ()))
    )
    if brief:
        return f"{at} ({crossing.reached_by}/{crossing.seeds})"
    if crossing.interval and not isinf(crossing.interval[0]):
        at += f" [{' to '.join(interval)}]"
    return f"{at}\nreached by {crossing.reached_by} of {counted(crossing.seeds, 'seed')}"
