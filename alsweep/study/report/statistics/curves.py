"""Learning curves: the mean score along one, and the mean of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from alsweep.study.report.statistics.estimates import Estimate
from alsweep.utils.arrays import Floats

Span: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    """A run's score at each episode. `x` never falls, but it may stand still."""

    x: Floats
    y: Floats

    def mean_over(self, span: Span) -> float:
        """By trapezoids, cut at the ends of the span."""
        start, end = span
        at_start, at_end = np.interp(span, self.x, self.y)
        if start == end or len(self.x) == 1:
            return float(at_start)
        inside = (start <= self.x) & (self.x <= end)
        area = np.trapezoid([at_start, *self.y[inside], at_end], [start, *self.x[inside], end])
        return float(area / (end - start))

    def weights_over(self, span: Span) -> Floats:
        """What each episode's score counts in `mean_over`."""
        return _weights(tuple(self.x), span)


@dataclass(frozen=True)
class SeedCurves:
    """Several seeds' curves, as far as all of them go: a row per seed, a column per episode."""

    xs: Floats
    ys: Floats

    @classmethod
    def of(cls, curves: Sequence[Curve]) -> "SeedCurves":
        episodes = min(len(curve.x) for curve in curves)
        return cls(
            np.array([curve.x[:episodes] for curve in curves]),
            np.array([curve.y[:episodes] for curve in curves]),
        )

    @property
    def mean(self) -> Curve:
        return Curve(self.xs.mean(axis=0), self.ys.mean(axis=0))

    @property
    def estimates(self) -> list[Estimate]:
        return [Estimate.of(scores) for scores in self.ys.T]


def common_span(curves: Sequence[Curve]) -> Span | None:
    """The range that all cover. Single episodes are compared wherever on the axis they lie."""
    starts = [float(curve.x[0]) for curve in curves]
    if all(len(curve.x) == 1 for curve in curves):
        return min(starts), max(starts)
    start, end = max(starts), min(float(curve.x[-1]) for curve in curves)
    return (start, end) if start <= end else None


@lru_cache(maxsize=64)
def _weights(x: tuple[float, ...], span: Span) -> Floats:
    return np.array([Curve(np.array(x), only_one).mean_over(span) for only_one in np.eye(len(x))])
