"""Strategies that cluster the pool and take equally from each cluster, by some ranking within."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.strategies.uncertainty import Entropy, LeastConfidence, Margin
from alsweep.utils.arrays import Floats, Ints, ranges


class PerCluster(ABC):
    """Takes equally from each cluster of the pool (Solmsdorf et al. 2021), in the order of `rank`.

    The clusters are found among the items' (items, 2) UMAP points. When one has no items left, its
    turns go to the others.
    """

    needs: ClassVar = (Need.CLUSTERS,)

    @abstractmethod
    def rank(self, pool: Pool, rng: Generator) -> Ints: ...

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        ranked = self.rank(pool, rng)
        clusters = pool.clusters[np.searchsorted(pool.ids, ranked)]
        sizes = np.bincount(clusters)
        turns = np.empty(len(pool), np.int64)
        turns[np.argsort(clusters, kind="stable")] = ranges(np.zeros_like(sizes), sizes)
        # Shuffled, so that the same clusters do not always get the odd places.
        order_in_turn = rng.permutation(len(sizes))[clusters]
        return allowance.fill(ranked[np.lexsort((order_in_turn, turns))])


@dataclass(frozen=True)
class ClusterRandom(PerCluster):
    """Random items of each cluster."""

    def rank(self, pool: Pool, rng: Generator) -> Ints:
        return rng.permutation(pool.ids)


@dataclass(frozen=True)
class ClusterRepresentative(PerCluster):
    """The items nearest to each cluster's centre."""

    def rank(self, pool: Pool, rng: Generator) -> Ints:
        return pool.ranked_by(-_distances_to_centre(pool))


@dataclass(frozen=True)
class ClusterDiversity(PerCluster):
    """The items furthest from each cluster's centre."""

    def rank(self, pool: Pool, rng: Generator) -> Ints:
        return pool.ranked_by(_distances_to_centre(pool))


class ClusterLeastConfidence(PerCluster, LeastConfidence):
    """Each cluster's items in the order of `LeastConfidence`."""

    rank = LeastConfidence.rank


class ClusterMargin(PerCluster, Margin):
    """Each cluster's items in the order of `Margin`."""

    rank = Margin.rank


class ClusterEntropy(PerCluster, Entropy):
    """Each cluster's items in the order of `Entropy`."""

    rank = Entropy.rank


def _distances_to_centre(pool: Pool) -> Floats:
    """A centre is the mean, which is what the paper's k-means with k = 1 finds."""
    points, clusters = pool.features.points(pool.ids), pool.clusters
    sums = np.column_stack([np.bincount(clusters, weights=axis) for axis in points.T])
    return np.linalg.norm(points - sums[clusters] / np.bincount(clusters)[clusters, None], axis=1)
