"""Ask for the least sure words of a sentence, and not for all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.config.settings import Count
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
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
        widths, windows, words = self._widths(pool, allowance), [], []
        for chunk in pool.chunks():
            doubt = least_confidence(pool.model.marginals(chunk.inputs))
            windows.append(best_windows(chunk, doubt, widths, allowance))
            words.append(best_windows(chunk, doubt, [1], allowance))
        # Single words use up what is too little for another window.
        queries = _best_buys(np.vstack(windows), pool, allowance, [])
        return queries + _best_buys(np.vstack(words), pool, allowance, queries)

    def _widths(self, pool: Pool, allowance: Allowance) -> list[int]:
        """A batch takes one window from a sentence, so in a small pool they must be wider."""
        assert allowance.parts
        lengths, widths = pool.lengths, [self.width]
        while widths[-1] < lengths.max():
            widths.append(2 * widths[-1])
        while len(widths) > 1 and (
            allowance.parts.of(pool.ids, lengths.clip(max=widths[0])).sum() < allowance.total
        ):
            del widths[0]
        return widths if allowance.parts.reading else widths[:1]


def best_windows(pool: Pool, doubt: Floats, widths: Sequence[int], allowance: Allowance) -> Floats:
    """A row for each sentence: the most doubt that a unit of cost buys there, a start and an end.

    A window is narrower than its width only if it is all of a stretch of unjudged words.
    """
    assert allowance.parts
    bounds, words = pool.inputs.bounds, np.arange(len(doubt))
    sentence = np.repeat(np.arange(len(pool)), pool.lengths)
    is_first = np.append(True, pool.unjudged[1:] != pool.unjudged[:-1])
    is_first[bounds[:-1]] = True
    stretch_ends = np.append(np.flatnonzero(is_first)[1:], len(words))[is_first.cumsum() - 1]
    sums = np.append(0, doubt.cumsum(dtype=float))

    value, end = np.full(len(words), -np.inf), words + 1  # of the best window from each word on
    for width in widths:
        ends = np.minimum(words + width, stretch_ends)
        offered = (sums[ends] - sums[:-1]) / allowance.parts.of(pool.ids[sentence], ends - words)
        is_better = pool.unjudged & (is_first | (ends - words == width)) & (offered > value)
        value[is_better], end[is_better] = offered[is_better], ends[is_better]

    best = np.flatnonzero(value == np.maximum.reduceat(value, bounds[:-1])[sentence])
    start: Ints = best[np.searchsorted(best, bounds[:-1])]
    return np.column_stack([value[start], start - bounds[:-1], end[start] - bounds[:-1]])


def _best_buys(
    windows: Floats, pool: Pool, allowance: Allowance, after: Sequence[Query]
) -> list[Query]:
    """Of the windows that could be added to those queries, the best until one does not fit."""
    assert allowance.parts
    starts, ends = windows[:, 1:].T.astype(int)
    costs, left = allowance.parts.of(pool.ids, ends - starts), allowance.left(after)
    is_open = (costs <= left) & ~np.isin(pool.ids, [query.item for query in after])
    ranked = np.searchsorted(pool.ids, pool.ranked_by(windows[:, 0]))
    ranked = ranked[is_open[ranked]]
    chosen = ranked[costs[ranked].cumsum() <= left]
    return list(map(allowance.part, pool.ids[chosen], starts[chosen], ends[chosen]))
