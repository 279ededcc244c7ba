"""Any strategy, on the neighbours of each label's examples."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count
from alsweep.core.inputs import Examples
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.core.wrappers import Wrapper
from alsweep.strategies.base import Strategy, sizes_of
from alsweep.strategies.geometry import OTHERS_PER_BLOCK, Space
from alsweep.utils.arrays import Floats, Ints, Matrix, sum_runs
from alsweep.utils.kernels import Directions, cosines


@dataclass(frozen=True)
class Anchor(Wrapper):
    """AnchorAL (Lesci and Vlachos 2024): `inner` chooses among the neighbours of labelled items.

    Each label has `anchors` examples, and each of those retrieves its `neighbours` by the cosine of
    their (items, dim) vectors. So a rare label fills as much of the subpool as a common one.
    """

    uses: ClassVar = (Need.VECTORS,)

    inner: Strategy
    anchors: Count = 10
    neighbours: Count = 50
    size: Count = 500

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        sizes = sizes_of(self.inner, allowance)
        pool = pool.subset(np.flatnonzero(allowance.affordable(pool.ids, sizes).any(axis=1)))
        directions = Directions.among(vectors := pool.vectors)
        labelled = directions.of(pool.labelled.inputs.vectors)
        anchors = self.anchors_among(pool.labelled, labelled, len(pool.scorer.labels), rng)
        similarity = self.similarity(directions.of(vectors), labelled[anchors])

        ranked = pool.ranked_by(similarity)
        found = min(self.size, np.isfinite(similarity).sum())
        # Random items make up a subpool that would leave the inner strategy nothing to choose.
        kept = ranked[: max(found, 2 * len(allowance.fill(ranked, min(sizes))))]
        subpool = pool.subset(np.flatnonzero(np.isin(pool.ids, kept)))
        return self.inner.select(subpool, allowance, rng)

    def anchors_among(
        self, labelled: Examples, vectors: Matrix, label_count: int, rng: Generator
    ) -> Ints:
        """The places of each label's anchors. A sentence is an example of each of its tags."""
        if not len(labelled):
            return np.zeros(0, np.int64)
        holds = labelled.inputs.task.indicators(labelled.labels, label_count)
        examples = map(np.flatnonzero, sum_runs(holds, labelled.inputs.positions).T)
        chosen = [places[_spread(vectors[places], self.anchors, rng)] for places in examples]
        return np.unique(np.concatenate(chosen))

    def similarity(self, items: Matrix, anchors: Matrix) -> Floats:
        """Each item's mean cosine to the anchors whose neighbour it is, or else minus infinity."""
        count = items.shape[0]
        sums, votes = np.zeros(count), np.zeros(count)
        for start in range(0, anchors.shape[0], OTHERS_PER_BLOCK):
            for to_anchor in cosines(anchors[start : start + OTHERS_PER_BLOCK], items):
                reach = min(self.neighbours, count)
                nearest = np.argpartition(to_anchor, -reach)[-reach:]
                sums[nearest] += to_anchor[nearest]
                votes[nearest] += 1
        return np.divide(sums, votes, out=np.full(count, -np.inf), where=votes > 0)


def _spread(vectors: Matrix, count: int, rng: Generator) -> Ints:
    """The places of up to `count` different vectors, drawn as by k-means++."""
    if vectors.shape[0] <= count:
        return np.arange(vectors.shape[0])
    space = Space(vectors)
    places = [int(rng.integers(vectors.shape[0]))]
    nearest = space.distances_to_own(places[0]).astype(float)
    while len(places) < count and nearest.any():
        places.append(int(rng.choice(len(nearest), p=nearest / nearest.sum())))
        nearest = np.minimum(nearest, space.distances_to_own(places[-1]))
    return np.array(places)
