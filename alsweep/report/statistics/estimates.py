"""Intervals and tests over seeds.

The distributions come from `scipy.special`, since importing `scipy.stats` would take longer than
the rest of the verdict.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from alsweep.utils.arrays import Floats

ALPHA = 0.05
ONE_POINT = 0.01
ROUNDING = 1e-12  # scores closer than this are equal


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with its 95% t interval. One seed gives no interval and no test."""

    mean: float
    deviation: float
    seeds: int

    @classmethod
    def of(cls, values: Sequence[float] | Floats) -> "Estimate":
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
        return cls(float(np.mean(values)), deviation, len(values))

    @classmethod
    def paired(cls, values: Sequence[float], references: Sequence[float]) -> "Estimate":
        differences = np.subtract(values, references)
        return cls.of(np.where(np.abs(differences) < ROUNDING, 0.0, differences))

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.seeds < 2:
            return None
        margin = self._margin(self.seeds)
        return self.mean - margin, self.mean + margin

    @property
    def p_value(self) -> float | None:
        """Two-sided, against a true mean of zero."""
        if self.seeds < 2:
            return None
        if self.deviation == 0:
            return float(self.mean == 0)
        t = abs(self.mean) * sqrt(self.seeds) / self.deviation
        return float(2 * stdtr(self.seeds - 1, -t))

    @property
    def seeds_for_one_point(self) -> int | None:
        """How many seeds in all would make the interval one point wide, at this deviation."""
        if self.seeds < 2:
            return None
        counts = range(2, 10**7)
        return counts[bisect_left(counts, True, key=lambda n: 2 * self._margin(n) <= ONE_POINT)]

    def _margin(self, seeds: int) -> float:
        return _critical_t(seeds) * self.deviation / sqrt(seeds)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is at most the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted.tolist()


def bootstrap_interval(replicates: Floats, seeds: int) -> tuple[float, float]:
    """Percentiles, moved outwards to match a t interval: plain ones are too narrow at few seeds.

    Both ends are values that occurred, so infinite replicates are allowed.
    """
    tail = ndtr(-_critical_t(seeds) * sqrt(seeds / (seeds - 1)))
    ordered = np.sort(replicates)
    beyond = int(tail * len(ordered))
    return float(ordered[beyond]), float(ordered[-1 - beyond])


def _critical_t(seeds: int) -> float:
    return float(stdtrit(seeds - 1, 1 - ALPHA / 2))
