"""Ask for the least sure words of a sentence, and not for all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, PartPrices, Query
from alsweep.core.tasks import TAGGING
from alsweep.strategies.uncertainty import least_confidence
from alsweep.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class Spans:
    """Windows of words, by the model's doubt for their cost (after Radmard et al. 2021).

    A word's doubt is one minus the marginal probability of its likeliest tag. Each sentence offers
    its best window of `width` words that nobody has judged. If context has a price, a window of
    two, four or more times that width may be the better buy, up to the whole sentence.
    """

    tasks: ClassVar = (TAGGING,)
    needs: ClassVar = (Need.PARTIAL,)

    width: Count = 3

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        prices = allowance.parts
        assert prices
        widths = self._widths(pool, prices, allowance.total)
        offers = [
            best_windows(
                chunk, least_confidence(pool.model.marginals(chunk.inputs)), widths, prices
            )
            for chunk in pool.chunks()
        ]
        values, starts, ends = map(np.concatenate, zip(*offers, strict=True))
        ranked = np.searchsorted(pool.ids, pool.ranked_by(values))
        ids, starts, ends = pool.ids[ranked], starts[ranked], ends[ranked]

        fitting = np.count_nonzero(prices.of(ids, ends - starts).cumsum() <= allowance.left([]))
        queries = list(map(allowance.part, ids[:fitting], starts, ends))
        # The next best window of which a word still fits is cut short, to use up the rest.
        left = allowance.left(queries)
        for place in fitting + np.flatnonzero(prices.of(ids[fitting:], 1) <= left)[:1]:
            costs = prices.of(ids[place], np.arange(ends[place] - starts[place]) + 1)
            end = starts[place] + np.count_nonzero(costs <= left)
            queries.append(allowance.part(ids[place], starts[place], end))
        return queries

    def _widths(self, pool: Pool, prices: PartPrices, total: float) -> list[int]:
        """A batch takes one window from a sentence, so in a small pool they must be wider."""
        widths = [self.width]
        while widths[-1] < pool.lengths.max():
            widths.append(2 * widths[-1])
        while widths[1:] and prices.of(pool.ids, pool.lengths.clip(max=widths[0])).sum() < total:
            del widths[0]
        return widths if prices.reading else widths[:1]


def best_windows(
    pool: Pool, doubt: Floats, widths: Sequence[int], prices: PartPrices
) -> tuple[Floats, Ints, Ints]:
    """For each sentence, the most doubt that a unit of cost buys there, and its start and end.

    `doubt` is (words,). A window is narrower than its width only if it is all of a stretch of
    unjudged words.
    """
    firsts, words = pool.inputs.bounds[:-1], np.arange(len(doubt), dtype=np.int32)
    begins = np.append(True, pool.unjudged[1:] != pool.unjudged[:-1])  # a stretch
    begins[firsts] = True
    lengths = np.diff(np.flatnonzero(begins), append=len(words))
    room = np.repeat(lengths.cumsum(dtype=np.int32), lengths) - words  # up to the stretch's end
    sums = np.append(0, doubt.cumsum(dtype=float))
    showing = np.repeat(prices.of(pool.ids, 0), pool.lengths)

    value, taken = np.full(len(words), -np.inf), np.ones_like(words)  # of the best from each word
    for width in widths:
        at = np.flatnonzero(pool.unjudged & (begins | (room >= width)))
        size = room[at].clip(max=width)
        offered = (sums[at + size] - sums[at]) / (showing[at] + prices.extra * size)
        is_better = offered > value[at]
        value[at[is_better]], taken[at[is_better]] = offered[is_better], size[is_better]

    best = np.flatnonzero(value == np.repeat(np.maximum.reduceat(value, firsts), pool.lengths))
    start = best[np.searchsorted(best, firsts)]
    return value[start], start - firsts, start - firsts + taken[start]
