"""What a strategy is, and the rules for its batches."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.random import Generator

from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.core.wrappers import in_role


class Strategy(Protocol):
    """A warm start is a strategy too: the one that picks the first batch."""

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]: ...


class ChoosesSizes:
    """Marks a strategy that may ask for less than whole items."""

    def sizes(self, allowance: Allowance) -> tuple[float, ...]:
        return allowance.sizes


class PicksFirstBatch(Strategy):
    """Marks a strategy that picks the first batch too, in place of the warm start."""


class NothingLeftToAsk(Exception):
    """A strategy raises this to end its run early."""


def sizes_of(strategy: Strategy, allowance: Allowance) -> tuple[float, ...]:
    """The shares of an item that the strategy can ask to have shown."""
    chooser = in_role(strategy, ChoosesSizes)
    return chooser.sizes(allowance) if chooser else (1.0,)


def check_batch(queries: Sequence[Query], pool: Pool, allowance: Allowance, who: str) -> None:
    """Raise unless these are distinct items of the pool, rightly priced, within the allowance."""
    if not isinstance(queries, Sequence) or not all(isinstance(q, Query) for q in queries):
        raise TypeError(f"{who} must return a list of Query, as allowance.fill(...) does")
    items = [query.item for query in queries]
    if not queries:
        raise ValueError(f"{who} asked for nothing, though the allowance would pay for an item")
    if len(set(items)) < len(items):
        raise ValueError(f"{who} asked for an item twice")
    if not np.isin(items, pool.ids).all():
        raise ValueError(f"{who} asked for an item outside the pool; use ids from pool.ids")
    if any(q.size not in allowance.sizes or q != allowance.priced(q) for q in queries):
        raise ValueError(f"{who} asked at a size or cost not on offer; use allowance.query(...)")
    if parts := [query for query in queries if query.is_part]:
        asked = pool.subset(np.flatnonzero(np.isin(pool.ids, items)))
        words = np.split(asked.unjudged, asked.inputs.bounds[1:-1])
        unjudged = dict(zip(asked.ids.tolist(), words, strict=True))
        if not all(unjudged[query.item][query.words].all() for query in parts):
            raise ValueError(f"{who} asked for a word that has been judged; see pool.unjudged")
    if allowance.left(queries) < 0:
        raise ValueError(f"{who} spent more than the allowance of {allowance.total:g}")
