"""Item vectors in two dimensions, by UMAP."""

import warnings

import numpy as np

from alsweep.utils.arrays import Floats, Matrix, compact

# UMAP, the parameter search and each clustering see at most this many items; the others go with
# their nearest neighbours. Ward's method and the silhouette take time and memory by its square.
MAX_POINTS = 5000
NEIGHBOURS = 15  # UMAP's default


def fixed_sample(count: int) -> np.ndarray:
    """The places of the items that stand for a pool of this size."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MAX_POINTS])


def project(vectors: Matrix) -> Floats:
    from sklearn.neighbors import NearestNeighbors

    sample = fixed_sample(vectors.shape[0])
    vectors = compact(vectors, fit_on=vectors[sample])
    index = NearestNeighbors(algorithm="brute").fit(vectors[sample])
    if len(np.unique(vectors[sample], axis=0)) <= NEIGHBOURS:
        return _principal_plane(vectors)
    distances, neighbours = index.kneighbors(vectors[sample], NEIGHBOURS)
    with warnings.catch_warnings(action="ignore"):
        from umap.umap_ import UMAP

        # Exact neighbours are quick at this size, and spare compiling UMAP's approximate search.
        umap = UMAP(n_neighbors=NEIGHBOURS, precomputed_knn=(neighbours, distances), random_state=0)
        fitted = umap.fit_transform(vectors[sample])
    if len(sample) == len(vectors):
        return fitted
    points = np.median(fitted[index.kneighbors(vectors, 5, return_distance=False)], axis=1)
    points[sample] = fitted
    return points


def _principal_plane(vectors: Floats) -> Floats:
    """For pools with too few different items to have neighbourhoods, at UMAP's usual scale."""
    centred = vectors - vectors.mean(axis=0)
    points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    points = np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
    return points * (10 / (np.abs(points).max() or 1))
