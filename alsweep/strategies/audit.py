"""Any strategy, with a share of random items in each batch, for an unbiased score."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from alsweep.core.items import random_keys
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.core.wrappers import Wrapper
from alsweep.strategies.base import Strategy, sizes_of
from alsweep.utils.arrays import Mask

DEFAULT_SHARE = 0.3  # in projects


@dataclass(frozen=True)
class Audit(Wrapper):
    """Items whose random key is below `share` are hidden from `inner`, and asked in that order.

    So an item's name tells whether it is an audit item, whatever was asked or added before.
    """

    inner: Strategy
    share: float
    last_key: float = 1.0  # below `share`, it ends the audit early and frees the other items

    def sets_aside(self, names: Iterable[str], seed: int) -> Mask:
        """Which of the items with these names are audit items."""
        return random_keys(names, seed) < min(self.share, self.last_key)

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        id_of = pool.features.id_of
        drawn = random_keys(sorted(id_of, key=id_of.__getitem__), pool.seed)
        is_audit = drawn < min(self.share, self.last_key)
        waiting = pool.ids[is_audit[pool.ids]]
        in_turn = waiting[np.argsort(drawn[waiting])]

        # Reckoned over the whole run, so that small batches do not round the share away.
        owed = self.share * allowance.total + sum(
            (self.share - is_audit[answer.query.item]) * answer.query.cost
            for answer in pool.answers
        )
        queries = []
        for query in allowance.fill(in_turn):
            if owed < query.cost / 2:
                break
            queries.append(query)
            owed -= query.cost

        rest = replace(allowance, total=allowance.total - sum(query.cost for query in queries))
        # A strategy that saw the audit's labels would ask less near them, and scores there would
        # be lower than on new text.
        others = pool.ignoring(is_audit)
        sizes, chosen = sizes_of(self.inner, allowance), []
        if rest.affordable(others.ids, sizes).any():
            chosen = self.inner.select(others, rest, rng)
        if len(chosen) == allowance.affordable(others.ids, sizes).any(axis=1).sum():
            queries += allowance.fill(in_turn, after=queries + chosen)  # nothing else is left
        queries += chosen
        # Annotators must not be able to tell the two kinds apart.
        return [queries[place] for place in rng.permutation(len(queries))]
