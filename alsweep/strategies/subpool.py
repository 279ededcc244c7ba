"""Any strategy, on a random part of a very large pool."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.core.wrappers import Wrapper
from alsweep.strategies.base import Strategy


@dataclass(frozen=True)
class Subpool(Wrapper):
    """Shows the inner strategy at most `size` random items of those that can be paid for."""

    inner: Strategy
    size: int
    note: str | None = None  # for the journal, whenever items are left out

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        affordable = np.flatnonzero(allowance.affordable(pool.ids, allowance.sizes).any(axis=1))
        if len(affordable) > self.size:
            pool = pool.subset(np.sort(rng.choice(affordable, self.size, replace=False)))
            if self.note:
                pool.note(self.note)
        return self.inner.select(pool, allowance, rng)
