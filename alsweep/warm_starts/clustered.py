"""Warm starts that draw equally from the clusters of the pool, and the tuning of those clusters."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from alsweep.config.fields import Count, NameOrFolder, Positive
from alsweep.encodings.base import Encoding
from alsweep.encodings.sentence import SentenceModel
from alsweep.encodings.static import Fasttext, Glove, Word2vec
from alsweep.encodings.transformer import ClsToken
from alsweep.strategies.clusters import ClusterRandom
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.errors import InputError, suggest
from alsweep.warm_starts.projection import fixed_sample

PAPER_POINTS = 4000  # the size of pool that the paper's ranges suit
LEARNERS_OWN = "encoding"

_STATIC = {"word2vec": Word2vec, "glove": Glove, "fasttext": Fasttext}
_MODELS: dict[str, Encoding] = {
    "bert_base": ClsToken("google-bert/bert-base-cased"),
    "bert_large": ClsToken("google-bert/bert-large-cased"),
    "sbert_base": SentenceModel("sentence-transformers/bert-base-nli-mean-tokens"),
    "sbert_large": SentenceModel("sentence-transformers/bert-large-nli-mean-tokens"),
    "minilm": SentenceModel("sentence-transformers/all-MiniLM-L6-v2"),
}
Clusterer = Callable[[float, int], Ints]  # (parameter, repeat) to a cluster for each point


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
            if value := _tuned(points, cluster, values.tolist(), self.repeat_count()):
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
            # It warns where there are fewer different points than clusters.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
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


def embedding_named(name: str, path: Path | None) -> Encoding | None:
    """The encoding of this name. None stands for the mean of the learner's own vectors."""
    if name in _STATIC:
        return _STATIC[name](path)
    if path:
        raise InputError("warm_start.path is for warm_start.embedding=word2vec, glove or fasttext.")
    if name == LEARNERS_OWN or name in _MODELS:
        return _MODELS.get(name)
    if "/" in name or Path(name).is_dir():
        return SentenceModel(name)
    raise InputError(
        f"There is no warm_start.embedding={name}. "
        f"{suggest(name, [LEARNERS_OWN, *_STATIC, *_MODELS])} "
        "Any other sentence-transformers model goes by its full name, as in owner/model."
    )


def _tuned(
    points: Floats, cluster: Clusterer, candidates: Sequence[float], repeats: int
) -> float | None:
    """The mean of each index's best candidate in each repeat; None if none gives clusters."""
    from scipy.spatial.distance import cdist
    from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

    distances = cdist(points, points).astype(np.float32)
    judged: dict[bytes, list[float]] = {}

    def indices(labels: Ints) -> list[float]:
        if labels.tobytes() not in judged:
            judged[labels.tobytes()] = [
                silhouette(distances, labels),
                calinski_harabasz_score(points, labels),
                -davies_bouldin_score(points, labels),
            ]
        return judged[labels.tobytes()]

    best: list[float] = []
    for repeat in range(repeats):
        clusterings = {value: cluster(value, repeat) for value in candidates}
        usable = {v: indices(labels) for v, labels in clusterings.items() if _splits(labels)}
        if usable:
            best += [list(usable)[place] for place in np.argmax(list(usable.values()), axis=0)]
    if not best:
        return None
    mean = float(np.mean(best))
    return mean if _splits(cluster(mean, 0)) else min(best, key=lambda value: abs(value - mean))


def _splits(labels: Ints) -> bool:
    return bool(2 <= labels.max() + 1 < len(labels))


def silhouette(distances: Floats, labels: Ints) -> float:
    """scikit-learn's, by one matrix product: the search needs hundreds."""
    from scipy.sparse import csr_array

    everyone, sizes = np.arange(len(labels)), np.bincount(labels)
    sums = (csr_array((np.ones(len(labels), distances.dtype), (labels, everyone))) @ distances).T
    within = sums[everyone, labels] / np.maximum(sizes[labels] - 1, 1)
    means = sums / sizes
    means[everyone, labels] = np.inf
    between = means.min(axis=1)
    widths = (between - within) / np.maximum(np.maximum(within, between), 1e-30)
    return float(np.where(sizes[labels] > 1, widths, 0).mean())
