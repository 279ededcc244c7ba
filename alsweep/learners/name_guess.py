"""A guess at documents' labels from the labels' names alone."""

from dataclasses import dataclass

import numpy as np

from alsweep.utils.arrays import Floats, Matrix, dense, softmax
from alsweep.utils.kernels import unit

MOVES = 2
SPREAD = 1.5  # the standard deviation of the guess's logits on the pool


@dataclass(frozen=True)
class NameGuess:
    """A softmax over a document's cosines to the names, each centred on the pool."""

    weights: Floats  # (dim, labels)
    bias: Floats

    @classmethod
    def uniform(cls, dim: int, label_count: int) -> "NameGuess":
        return cls(np.zeros((dim, label_count), np.float32), np.zeros(label_count, np.float32))

    @classmethod
    def of(cls, names: Matrix, pool: Matrix) -> "NameGuess":
        """Averages each name's vector with the mean of the documents nearest to it.

        That is `MOVES` steps of soft k-means. Both arguments are unit vectors, a row for each.
        """
        written = _contrasts(dense(names))
        guess = cls._standardised(written, pool)
        for _ in range(MOVES):
            attraction = softmax(2 * guess._logits(pool))
            attracted = (pool.T @ (attraction / attraction.sum(axis=0))).T
            guess = cls._standardised(unit(written + _contrasts(attracted)), pool)
        return guess

    def scores(self, rows: Matrix) -> Floats:
        """How far each label's probability lies above an even share."""
        return softmax(self._logits(rows)) - 1 / len(self.bias)

    @classmethod
    def _standardised(cls, names: Floats, pool: Matrix) -> "NameGuess":
        cosines = pool @ names.T
        means = cosines.mean(axis=0)
        scale = SPREAD / max((cosines - means).std(), 1e-6)
        return cls(names.T * scale, -means * scale)

    def _logits(self, rows: Matrix) -> Floats:
        return rows @ self.weights + self.bias


def _contrasts(vectors: Floats) -> Floats:
    """Each vector less the mean of them all, at unit length."""
    return unit(vectors - vectors.mean(axis=0))
