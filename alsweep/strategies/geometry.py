"""Distances between item vectors, sparse or dense, that never need an N × N matrix."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from alsweep.utils.arrays import Floats, Matrix, dense, squared_norms

OTHERS_PER_BLOCK = 32


class Space:
    def __init__(self, vectors: Matrix) -> None:
        self.vectors = vectors
        self.norms = squared_norms(vectors)

    def products(self, place: int) -> Floats:
        return self.vectors @ dense(self.vectors[[place]]).ravel()

    def distances_to_own(self, place: int) -> Floats:
        """The squared distance from every vector to the one at this place."""
        return np.maximum(self.norms + self.norms[place] - 2 * self.products(place), 0)

    def distances_to(self, others: Matrix) -> Iterator[Floats]:
        """The squared distances from every vector to `others`, a block of columns at a time."""
        for start in range(0, others.shape[0], OTHERS_PER_BLOCK):
            block = dense(others[start : start + OTHERS_PER_BLOCK])
            distances = self.vectors @ (-2 * block.T)
            distances += self.norms[:, None]
            distances += squared_norms(block)
            yield np.maximum(distances, 0, out=distances)


class Diversity:
    """One minus the Gaussian kernel, on unit vectors so that one `gamma` suits any encoding."""

    def __init__(self, vectors: Matrix, gamma: float) -> None:
        from sklearn.preprocessing import normalize

        self.space, self.gamma = Space(normalize(vectors)), gamma

    def from_item(self, place: int) -> Floats:
        return 1 - np.exp(-self.gamma * self.space.distances_to_own(place))

    def mean(self, references: int, rng: Generator) -> Floats:
        """Each item's mean over the pool; in a larger pool, over that many random references."""
        count = self.space.vectors.shape[0]
        others = self.space.vectors[rng.permutation(count)[:references]]
        blocks = self.space.distances_to(others)
        kernel_sums = sum(np.exp(-self.gamma * block).sum(axis=1, dtype=float) for block in blocks)
        return 1 - kernel_sums / others.shape[0]
