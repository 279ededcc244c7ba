"""Means with intervals and tests, and how they are written.

The distributions come from `scipy.special`, since importing `scipy.stats` would take longer than
the rest of the verdict.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from alsweep.pages.tables import NONE
from alsweep.utils.arrays import Floats
from alsweep.utils.wording import counted, points

ALPHA = 0.05
ONE_POINT = 0.01
ROUNDING = 1e-12  # scores closer than this are equal
_COUNTLESS = 10**7  # seeds
Judged: TypeAlias = Literal["better", "worse", "inconclusive"]


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with its 95% t interval. One seed gives no interval and no test."""

    mean: float
    deviation: float
    seeds: int
    item_variance: float = 0.0  # from the choice of test items, which no number of seeds removes
    items: int = 0  # 0 where that is not known
    item_freedom: float = inf  # the degrees of freedom of that variance
    alpha: float = ALPHA  # less for one of several looks

    @classmethod
    def of(cls, values: Sequence[float] | Floats) -> "Estimate":
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
        return cls(float(np.mean(values)), deviation, len(values))

    @classmethod
    def paired(cls, values: Sequence[float], references: Sequence[float]) -> "Estimate":
        differences = np.subtract(values, references)
        return cls.of(np.where(np.abs(differences) < ROUNDING, 0.0, differences))

    @property
    def over_seeds_alone(self) -> "Estimate":
        return Estimate(self.mean, self.deviation, self.seeds)

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.seeds < 2:
            return None
        margin = self.margin(self.seeds)
        return self.mean - margin, self.mean + margin

    @property
    def p_value(self) -> float | None:
        """Two-sided, against a true mean of zero. It is raised to allow for the other looks."""
        if self.seeds < 2:
            return None
        error, freedom = self._error(self.seeds)
        if error == 0:
            return float(self.mean == 0)
        return min(1.0, float(2 * stdtr(freedom, -abs(self.mean) / error)) * ALPHA / self.alpha)

    @property
    def seeds_for_one_point(self) -> int | None:
        """How many seeds in all would make the interval one point wide, if any number would."""
        if self.seeds < 2 or 2 * self.margin(_COUNTLESS) > ONE_POINT:
            return None
        counts = range(2, _COUNTLESS + 1)
        return counts[bisect_left(counts, True, key=lambda n: 2 * self.margin(n) <= ONE_POINT)]

    def is_limited_by_items(self, negligible: float) -> bool:
        """Whether the items are most of the doubt, and leave too much for either conclusion."""
        least = self.margin(_COUNTLESS)
        is_most = self.item_variance > self.deviation**2 / self.seeds
        return is_most and least >= abs(self.mean) and abs(self.mean) + least > negligible

    def items_needed(self, negligible: float) -> int:
        """To find this difference, or else one that is just not negligible, four times in five."""
        error = max(abs(self.mean), negligible) / (ndtri(1 - self.alpha / 2) + ndtri(0.8))
        return int(float(f"{self.items * self.item_variance / error**2:.2g}"))

    def margin(self, seeds: int) -> float:
        error, freedom = self._error(seeds)
        return float(stdtrit(freedom, 1 - self.alpha / 2)) * error

    def _error(self, seeds: int) -> tuple[float, float]:
        """The standard error, and its degrees of freedom by Satterthwaite's rule."""
        of_seeds, of_items = self.deviation**2 / seeds, self.item_variance
        if not of_items:
            return sqrt(of_seeds), seeds - 1
        doubt = of_seeds**2 / (seeds - 1) + of_items**2 / self.item_freedom
        return sqrt(of_seeds + of_items), (of_seeds + of_items) ** 2 / doubt


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is at most the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted.tolist()


def holm_where_tested(p_values: Sequence[float | None]) -> list[float | None]:
    adjusted = iter(holm([p for p in p_values if p is not None]))
    return [None if p is None else next(adjusted) for p in p_values]


def bootstrap_interval(replicates: Floats, seeds: int) -> tuple[float, float]:
    """Percentiles, moved outwards to match a t interval: plain ones are too narrow at few seeds.

    Both ends are values that occurred, so infinite replicates are allowed.
    """
    tail = ndtr(-stdtrit(seeds - 1, 1 - ALPHA / 2) * sqrt(seeds / (seeds - 1)))
    ordered = np.sort(replicates)
    beyond = int(tail * len(ordered))
    return float(ordered[beyond]), float(ordered[-1 - beyond])


def verdict_on(difference: Estimate, p_adjusted: float | None) -> Judged:
    if p_adjusted is None or p_adjusted >= ALPHA:
        return "inconclusive"
    return "better" if difference.mean > 0 else "worse"


@dataclass(frozen=True)
class Statement:
    subject: str  # a variant's name
    predicate: str
    verdict: str = "none"

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate}."


def evidence(estimate: Estimate, noun: str) -> str:
    seeds = counted(estimate.seeds, noun)
    if estimate.interval is None or estimate.mean == estimate.deviation == 0:
        return seeds
    low, high = map(points, estimate.interval)
    return f"95% interval {low} to {high}, {seeds}"


def estimate_cell(estimate: Estimate | None) -> str:
    return f"{points(estimate.mean)} {interval_cell(estimate)}".rstrip() if estimate else NONE


def interval_cell(estimate: Estimate) -> str:
    return f"[{', '.join(map(points, estimate.interval))}]" if estimate.interval else ""


def p_value_cell(p: float | None) -> str:
    if p is None:
        return NONE
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
