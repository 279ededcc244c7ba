"""The effort it takes to reach a share of the full-data score."""

from dataclasses import dataclass

import numpy as np

from alsweep.storage.records import THRESHOLDS
from alsweep.study.report.statistics.curves import Curve, SeedCurves
from alsweep.study.report.statistics.estimates import ROUNDING, bootstrap_interval
from alsweep.study.report.statistics.variants import Variant, paired_runs
from alsweep.study.report.statistics.view import View
from alsweep.utils.arrays import Floats

_RESAMPLES = 2000


@dataclass(frozen=True)
class Crossing:
    """Where a variant's mean curve first reaches a threshold. Infinity: not by `end`."""

    threshold: str
    target: float
    at: float
    interval: tuple[float, float] | None
    end: float
    reached_by: int  # seeds, each against its own full-data score
    seeds: int


@dataclass(frozen=True)
class Race:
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
                interval=bootstrap_interval(resampled, seeds) if seeds > 1 else None,
                end=float(bundle.mean.x[-1]),
                reached_by=int(np.isfinite(list(map(_reaches, curves, targets))).sum()),
                seeds=seeds,
            )
        )
    return found


def race(variant: Variant, baseline: Variant, view: View) -> Race | None:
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
        return Race(threshold, our_x, their_x)
    return None


def _share(threshold: str) -> float:
    return int(threshold) / 100


def _reaches(curve: Curve, target: float) -> float:
    return float(_first_reaching(curve.x[None], curve.y[None], np.array([target]))[0])


def _first_reaching(xs: Floats, ys: Floats, targets: Floats) -> Floats:
    return np.where(ys >= targets[:, None] - ROUNDING, xs, np.inf).min(axis=1)
