"""Queries, their answers, and what one episode may spend."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from alsweep.core.items import Labels
from alsweep.core.judgements import Judgement
from alsweep.utils.arrays import Floats, Ints, Mask

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Query:
    item: int  # its corpus-wide id
    size: float  # the share of it that is shown
    cost: float


@dataclass(frozen=True)
class Answer:
    query: Query
    labels: Labels | None  # None: the oracle abstained
    episode: int
    judgements: tuple[Judgement, ...] = ()

    @property
    def is_model_labelled(self) -> bool:
        return bool(self.judgements) and self.judgements[-1].is_model


@dataclass(frozen=True, eq=False)
class Allowance:
    total: float
    tariff: Mapping[float, Floats]  # for each size on offer, the cost of every item of the corpus

    @property
    def sizes(self) -> tuple[float, ...]:
        """From the smallest to 1."""
        return tuple(sorted(self.tariff))

    def at_most(self, total: float) -> "Allowance":
        """A whole amount stays an int, since strategies count items with it."""
        return (
            self if total >= self.total else replace(self, total=total if total % 1 else int(total))
        )

    def costs(self, ids: Ints, size: float = 1.0) -> Floats:
        return self.tariff[size][ids]

    def query(self, item: int, size: float = 1.0) -> Query:
        return Query(int(item), float(size), float(self.tariff[size][item]))

    def left(self, queries: Iterable[Query]) -> float:
        """What remains after these queries, with a hair to spare for rounding."""
        return self.total - sum(query.cost for query in queries) + _ROUNDING

    def within_reach(self, ids: Ints, queries: Sequence[Query], size: float = 1.0) -> Mask:
        """Which items could be added to these queries."""
        taken = np.isin(ids, [query.item for query in queries])
        return ~taken & (self.costs(ids, size) <= self.left(queries))

    def affordable(self, ids: Ints, sizes: Sequence[float]) -> Mask:
        """A row for each item and a column for each size: whether the allowance would pay."""
        return np.column_stack([self.within_reach(ids, [], size) for size in sizes])

    def fill(
        self,
        ranked: Iterable[int],
        size: float | Iterable[float] = 1.0,
        after: Sequence[Query] = (),
    ) -> list[Query]:
        """Take items in this order, passing over those that are taken or no longer fit.

        `size` is one for all, or one for each. `after` holds queries already chosen; they are
        paid for first, and are not part of the result.
        """
        cheapest = min(costs.min() for costs in self.tariff.values())
        left, taken = self.left(after), {query.item for query in after}
        queries = []
        sizes = size if isinstance(size, Iterable) else repeat(size)
        for item, shown in zip(ranked, sizes, strict=False):
            if left < cheapest:
                break
            if item not in taken and self.tariff[shown][item] <= left:
                queries.append(self.query(item, shown))
                taken.add(queries[-1].item)
                left -= queries[-1].cost
        return queries
