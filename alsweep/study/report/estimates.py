"""Means with intervals and tests, and how they are written.

The distributions come from `scipy.special`, since importing `scipy.stats` would take longer than
the rest of the verdict.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import hypot, inf, sqrt
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from alsweep.pages.tables import NONE
from alsweep.utils.arrays import Floats
from alsweep.utils.wording import counted, points

ALPHA = 0.05
ONE_POINT = 0.01
ROUNDING = 1e-12  # scores closer than this are equal
SEEDS_FOR_SPREAD = 5  # with fewer, the spread over seeds is too uncertain to extrapolate from
_COUNTLESS = 10**7  # seeds

Judged: TypeAlias = Literal["better", "worse", "inconclusive"]


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with its 95% interval. One seed gives no interval and no test.

    The variance of the mean has three parts, and more seeds shrink only the first:

    - the seeds': `deviation² / seeds`;
    - the pool's: `deviation² × overlap`, since seeds that label the same items share their luck
      (the same reasoning as in the corrected t test of Nadeau and Bengio 2003);
    - the test items': `item_variance`.

    The first two get a t margin on the seeds' degrees of freedom, the third on its own, and the
    margins add in squares. So the interval is never narrower than the plain t interval.
    """

    mean: float
    deviation: float
    seeds: int
    lowest: float = 0.0  # that the mean can be: -1 for a difference. The highest is 1
    overlap: float = 0.0
    item_variance: float = 0.0
    item_freedom: float = inf  # the degrees of freedom of that variance
    items: int = 0  # 0 where no predictions were stored
    item_deviation: float = 0.0  # how far seeds would differ from their item-by-item noise alone
    alpha: float = ALPHA  # less for one of several looks

    @classmethod
    def of(cls, values: Sequence[float] | Floats, lowest: float = 0.0) -> "Estimate":
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
        return cls(float(np.mean(values)), deviation, len(values), lowest)

    @classmethod
    def paired(cls, values: Sequence[float], references: Sequence[float]) -> "Estimate":
        differences = np.subtract(values, references)
        return cls.of(np.where(np.abs(differences) < ROUNDING, 0.0, differences), lowest=-1)

    @property
    def over_seeds_alone(self) -> "Estimate":
        return Estimate(self.mean, self.deviation, self.seeds, self.lowest)

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.seeds < 2:
            return None
        margin = self.margin(self.seeds, self.alpha)
        return max(self.mean - margin, self.lowest), min(self.mean + margin, 1.0)

    @cached_property
    def p_value(self) -> float | None:
        """The level at which the interval just reaches zero, raised to allow for other looks."""
        if self.seeds < 2:
            return None
        if self.mean == 0:
            return 1.0
        low, high = -30.0, 0.0  # powers of ten
        for _ in range(36):
            middle = (low + high) / 2
            is_wider = self.margin(self.seeds, 10**middle) > abs(self.mean)
            low, high = (middle, high) if is_wider else (low, middle)
        return min(1.0, 10**high * ALPHA / self.alpha)

    @property
    def seeds_for_one_point(self) -> int | None:
        """How many seeds in all would make the interval one point wide, if any number would."""

        def is_enough(seeds: int) -> bool:
            return 2 * self.margin(seeds, self.alpha) <= ONE_POINT

        if self.seeds < SEEDS_FOR_SPREAD or not is_enough(_COUNTLESS):
            return None
        return 2 + bisect_left(range(2, _COUNTLESS + 1), True, key=is_enough)

    def is_limited_by_corpus(self, negligible: float) -> bool:
        """Whether countless seeds would show neither a difference nor that there is none.

        More seeds would also move the mean, so it is given a standard error in its favour.
        """
        least, error = self.margin(_COUNTLESS, ALPHA), self.deviation / sqrt(self.seeds)
        return (
            self.seeds >= SEEDS_FOR_SPREAD
            and least > 2 * error
            and least > abs(self.mean) + error
            and abs(self.mean) + least > negligible
        )

    def items_needed(self, negligible: float) -> int | None:
        """To find this difference, or else one that is just not negligible, four times in five.

        None if the pool's part leaves too much doubt for any test set.
        """
        error = max(abs(self.mean), negligible) / (ndtri(1 - self.alpha / 2) + ndtri(0.8))
        room = error**2 - self.deviation**2 * self.overlap
        return int(float(f"{self.items * self.item_variance / room:.2g}")) if room > 0 else None

    def margin(self, seeds: int, alpha: float = ALPHA) -> float:
        """Half the interval's width."""
        # Two or three seeds can agree by chance. The items then show how far seeds really differ.
        spread = max(
            -stdtrit(seeds - 1, alpha / 2) * self.deviation, -ndtri(alpha / 2) * self.item_deviation
        )
        of_items = -stdtrit(self.item_freedom, alpha / 2) * sqrt(self.item_variance)
        return hypot(spread * sqrt(1 / seeds + self.overlap), of_items)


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

    @property
    def is_decided(self) -> bool:
        return self.verdict in ("better", "worse")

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
