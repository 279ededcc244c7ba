"""The baselines that use no model."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.strategies.base import ChoosesSizes


@dataclass(frozen=True)
class Random(ChoosesSizes):
    """Random items, each at a random one of the sizes on offer."""

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        sizes = np.compress(allowance.affordable(pool.ids, allowance.sizes).any(0), allowance.sizes)
        return allowance.fill(rng.permutation(pool.ids), rng.choice(sizes, len(pool)))


@dataclass(frozen=True)
class RandomCheapest(ChoosesSizes):
    """Random items, all at the cheapest size."""

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        cheapest = min(allowance.sizes, key=lambda size: allowance.costs(pool.ids, size).sum())
        return allowance.fill(rng.permutation(pool.ids), cheapest)
