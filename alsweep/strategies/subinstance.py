"""The strategies of the sub-instance paper, which choose how much of an item to show."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count, NonNegative, Positive, Size
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Allowance, Query
from alsweep.strategies.answering import AnswerModel
from alsweep.strategies.base import ChoosesSizes
from alsweep.strategies.geometry import Diversity
from alsweep.strategies.uncertainty import doubts, entropy, least_confidence
from alsweep.utils.arrays import Floats
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class _Diverse:
    uses: ClassVar = (Need.VECTORS,)

    weight: NonNegative = 0.5
    gamma: Positive = 1.0


@dataclass(frozen=True)
class _RowSums(_Diverse):
    diversity: Literal["mean", "sum"] = "mean"
    references: Count = 512

    def diversity_term(self, pool: Pool, sizes: int, rng: Generator) -> Floats:
        mean = Diversity(pool.vectors, self.gamma).mean(self.references, rng)
        return self.weight * mean * (sizes * len(pool) if self.diversity == "sum" else 1)


@dataclass(frozen=True)
class SubinstanceLp(_RowSums, ChoosesSizes):
    """The linear programme of Chakraborty and Singh (2022), with their greedy rounding.

    It is solved for its (items, sizes) variables Z alone. Each is worth its item's entropy ×
    P(answer) / cost, plus the item's distance from the rest of the pool.
    """

    needs: ClassVar = (Need.PREFIXES, Need.NEUTRALITY)

    def coefficients(self, pool: Pool, allowance: Allowance, rng: Generator) -> Floats:
        gains = _entropies(pool)[:, None] * _chances(pool, allowance) / _costs(pool, allowance)
        return gains + self.diversity_term(pool, len(allowance.sizes), rng)[:, None]

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        values, prices = self.coefficients(pool, allowance, rng), _costs(pool, allowance)[0]
        shares = relaxed_choice(values, prices, allowance.total)
        return _fill_from_table(pool, allowance, shares, then_by=values / prices)


@dataclass(frozen=True)
class SubinstanceGreedy(_Diverse, ChoosesSizes):
    """Keeps adding the best P(answer) × (uncertainty + weight × distance to the batch) / cost."""

    needs: ClassVar = (Need.PREFIXES, Need.NEUTRALITY)

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        costs, entropies = _costs(pool, allowance), _entropies(pool)
        chances_per_cost = _chances(pool, allowance) / costs
        diversity, nearest = Diversity(pool.vectors, self.gamma), np.ones(len(pool))
        queries: list[Query] = []
        while (reachable := costs <= allowance.left(queries)).any():
            gains = chances_per_cost * (entropies + self.weight * nearest)[:, None]
            place, size = divmod(int(np.where(reachable, gains, -1).argmax()), costs.shape[1])
            queries.append(allowance.query(pool.ids[place], allowance.sizes[size]))
            nearest = np.minimum(nearest, diversity.from_item(place))
            costs[place] = np.inf
        return queries


@dataclass(frozen=True)
class StaticAal(ChoosesSizes, Checked):
    """The least confident items, all at one size (Ramirez-Loaiza et al. 2014)."""

    needs: ClassVar = (Need.PREFIXES,)

    size: Size | None = None

    def sizes(self, allowance: Allowance) -> tuple[float, ...]:
        return (self.size or allowance.sizes[0],)

    def check(self, preflight: Preflight) -> None:
        if self.size is not None and self.size not in preflight.allowance.sizes:
            sizes = ", ".join(map(str, preflight.allowance.sizes))
            raise InputError(f"strategy.size={self.size} is not on offer. Choose from: {sizes}.")

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        unsure = least_confidence(pool.model.probabilities(pool.inputs))
        return allowance.fill(pool.ranked_by(unsure), self.sizes(allowance)[0])


@dataclass(frozen=True)
class DynamicAal(ChoosesSizes):
    """The best uncertainty × P(answer) / cost, over (items, sizes) (Ramirez-Loaiza et al. 2014).

    P(answer) is learnt from the run's own queries.
    """

    needs: ClassVar = (Need.PREFIXES,)

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        # The first batch is always answered, so it says nothing about the oracle.
        model = AnswerModel(pool.features.prefixes, [a for a in pool.answers if a.episode > 0])
        unsure = least_confidence(pool.model.probabilities(pool.inputs))
        gains = unsure[:, None] / _costs(pool, allowance)
        if model.classifier is not None:
            gains *= np.column_stack([model.chances(pool.ids, size) for size in allowance.sizes])
        return _fill_from_table(pool, allowance, gains, then_by=rng.random(gains.shape))


@dataclass(frozen=True)
class BatchRank(_RowSums):
    """Whole items, by entropy and diversity, after Chakraborty et al. (2015).

    It ranks the row sums of an (items, items) matrix with entropy on its diagonal and distances
    off it. The matrix is never formed.
    """

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        return allowance.fill(pool.ranked_by(_entropies(pool) + self.diversity_term(pool, 1, rng)))


def _entropies(pool: Pool) -> Floats:
    probabilities = pool.model.probabilities(pool.inputs)
    return pool.inputs.item_means(doubts(entropy, probabilities, pool.inputs.task))


def _costs(pool: Pool, allowance: Allowance) -> Floats:
    """A row for each item and a column for each size, as in all tables here."""
    return np.column_stack([allowance.costs(pool.ids, size) for size in allowance.sizes])


def _chances(pool: Pool, allowance: Allowance) -> Floats:
    return np.column_stack([pool.features.neutrality(pool.ids, size) for size in allowance.sizes])


def _fill_from_table(
    pool: Pool, allowance: Allowance, table: Floats, then_by: Floats
) -> list[Query]:
    """The highest entries first, with at most one for each item."""
    places, sizes = np.divmod(np.lexsort((-then_by.ravel(), -table.ravel())), table.shape[1])
    return allowance.fill(pool.ids[places], np.array(allowance.sizes)[sizes])


def relaxed_choice(values: Floats, prices: Floats, budget: float) -> Floats:
    """The Z ≥ 0 that maximises sum(Z * values), with row sums ≤ 1 and sum(Z @ prices) ≤ budget.

    This is a relaxed multiple-choice knapsack. The budget buys at most n items, so the solver sees
    only the n + 1 best for each size: a share held by any worse item could move to one of those, at
    the same price.
    """
    from scipy.optimize import linprog
    from scipy.sparse import eye_array, kron, vstack

    most = int(budget / prices.min()) + 1
    rows = np.unique(np.argsort(-values, axis=0, kind="stable")[:most])
    one_size_each = kron(eye_array(len(rows)), np.ones((1, len(prices))))
    solution = linprog(
        -values[rows].ravel(),
        A_ub=vstack([one_size_each, np.tile(prices, (1, len(rows)))]),
        b_ub=np.append(np.ones(len(rows)), budget),
        method="highs",
    )
    if not solution.success:
        raise RuntimeError(f"HiGHS did not solve the programme: {solution.message}")
    shares = np.zeros(values.shape)
    shares[rows] = solution.x.reshape(len(rows), -1)
    return shares
