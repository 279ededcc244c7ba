"""Warm starts that draw equally from the clusters of the pool."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from alsweep.config.settings import Count, NameOrFolder, Positive
from alsweep.encodings.base import Encoding
from alsweep.strategies.clusters import ClusterRandom
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.errors import InputError
from alsweep.warm_starts.embedding import LEARNERS_OWN, embedding_named
from alsweep.warm_starts.projection import fixed_sample
from alsweep.warm_starts.search import Clusterer, tuned

PAPER_POINTS = 4000  # the size of pool that the paper's ranges suit


@dataclass(frozen=True)
class Clustered(ClusterRandom):
    """Draws equally from clusters of the pool's (items, 2) UMAP points (Solmsdorf et al. 2021).

    The clustering's one `parameter` is tuned. `search` is the first value to try, the last, and the
    stride.
    """

    parameter: ClassVar[str]

    embedding: NameOrFolder = LEARNERS_OWN
    path: Path | None = None
    search: tuple[Positive, Positive, Positive] = (1, 1, 1)

    def __post_init__(self) -> None:
        self.representation()
        if not 1 <= len(self._grid()) <= 1000:
            raise InputError("warm_start.search is [first,last,stride], with 1 to 1,000 values.")

    def representation(self) -> Encoding | None:
        return embedding_named(self.embedding, self.path)

    @abstractmethod
    def clusterer(self, points: Floats) -> Clusterer: ...

    @abstractmethod
    def scale(self, relative_size: float) -> float:
        """By how much the parameter grows on a pool that many times the paper's."""

    def repeat_count(self) -> int:
        """The paper repeats the search 20 times, which changes nothing unless there is chance."""
        return 1

    def tune(self, points: Floats) -> float:
        points = points[fixed_sample(len(points))]
        relative_size = len(points) / PAPER_POINTS
        candidates = self._grid() * (self.scale(relative_size) if relative_size < 0.5 else 1)
        cluster = self.clusterer(points)
        wider = np.geomspace(candidates[0] / 30, candidates[-1] * 30, 60)
        for values in (candidates, wider):
            if value := tuned(points, cluster, values.tolist(), self.repeat_count()):
                return value
        return float(candidates[0])

    def cluster(self, points: Floats, value: float) -> Ints:
        sample = fixed_sample(len(points))
        labels = self.clusterer(points[sample])(value, 0)
        if len(sample) == len(points):
            return labels
        from scipy.spatial import KDTree

        return labels[KDTree(points[sample]).query(points)[1]]

    def _grid(self) -> Floats:
        first, last, stride = self.search
        return first + stride * np.arange(min(np.floor((last - first) / stride + 1e-9) + 1, 1001))


@dataclass(frozen=True)
class Kmeans(Clustered):
    """k-means, whose k is the mean of the best values in `repeats` searches."""

    parameter: ClassVar = "k"

    search: tuple[Count, Count, Count] = (2, 16, 1)
    repeats: Count = 20

    def repeat_count(self) -> int:
        return self.repeats

    def scale(self, relative_size: float) -> float:
        return 1

    def tune(self, points: Floats) -> float:
        return round(super().tune(points))

    def clusterer(self, points: Floats) -> Clusterer:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        def cluster(k: float, repeat: int) -> Ints:
            means = KMeans(min(max(round(k), 1), len(points)), n_init=1, random_state=repeat)
            with warnings.catch_warnings(
                action="ignore", category=ConvergenceWarning
            ):  # duplicates
                return _numbered(means.fit_predict(points))

        return cluster


@dataclass(frozen=True)
class Dbscan(Clustered):
    """DBSCAN, whose noise points count as one more cluster."""

    parameter: ClassVar = "eps"

    search: tuple[Positive, Positive, Positive] = (0.1, 0.51, 0.01)
    min_points: Count = 5

    def scale(self, relative_size: float) -> float:
        return relative_size**-0.5  # fewer points on the same area lie further apart

    def clusterer(self, points: Floats) -> Clusterer:
        from sklearn.cluster import DBSCAN

        return lambda eps, _: _numbered(
            DBSCAN(eps, min_samples=self.min_points).fit_predict(points)
        )


@dataclass(frozen=True)
class Agglomerative(Clustered):
    """Ward's method, cut at a distance."""

    parameter: ClassVar = "distance"

    search: tuple[Positive, Positive, Positive] = (10, 151, 5)

    def scale(self, relative_size: float) -> float:
        return relative_size**0.5  # Ward's distance grows with the root of the clusters' sizes

    def clusterer(self, points: Floats) -> Clusterer:
        from scipy.cluster.hierarchy import fcluster, ward

        if len(points) < 2:
            return lambda distance, _: np.zeros(len(points), np.int64)
        tree = ward(points)
        return lambda distance, _: _numbered(fcluster(tree, distance, "distance"))


def _numbered(labels: Ints) -> Ints:
    """From 0 in order of appearance, so that equal partitions have equal labels."""
    _, first_places, dense = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_places))[dense]
