"""The paper's search for a clustering parameter, by three indices of cluster quality."""

from collections.abc import Callable, Sequence

import numpy as np

from alsweep.utils.arrays import Floats, Ints

Clusterer = Callable[[float, int], Ints]  # (parameter, repeat) to a cluster for each point


def tuned(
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
