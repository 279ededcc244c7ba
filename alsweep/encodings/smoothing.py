"""Moves each document's vector towards those of its neighbours in the unlabelled pool."""

from dataclasses import dataclass

import numpy as np

from alsweep.core.texts import Texts
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.kernels import unit

POOL_SAMPLE = 10_000
NEIGHBOURS = 10
PENALTY = 1.0
ROWS_PER_CHUNK = 1024


@dataclass(frozen=True)
class Smoothing:
    """Adds to each vector the direction of its nearest neighbours, as a ridge regression predicts.

    That strengthens what similar documents share, and weakens what is peculiar to one. Being a
    linear map, it treats the pool's texts and new ones alike, and needs no pool once it is fitted.
    """

    centre: Floats  # (dim,)
    matrix: Floats  # (dim, dim)

    @classmethod
    def of(cls, sample: Floats, weight: float) -> "Smoothing":
        """From the (documents, dim) vectors of distinct texts."""
        centre = sample.mean(axis=0)
        rows, identity = unit(sample - centre), np.eye(sample.shape[1])
        gram = (rows.T @ rows).astype(float) + PENALTY * identity
        regression = np.linalg.solve(gram, rows.T @ _neighbourhoods(rows))
        return cls(centre, (identity + weight * regression).astype(np.float32))

    def apply(self, rows: Floats) -> Floats:
        """Smooth the rows in place, and scale them to unit length."""
        for start in range(0, len(rows), ROWS_PER_CHUNK):
            chunk = rows[start : start + ROWS_PER_CHUNK]
            chunk[:] = unit((chunk - self.centre) @ self.matrix)
        return rows


def sample_of(pool: Texts) -> Ints:
    """The places of distinct texts, drawn by their hashes, whatever the pool's order."""
    return np.unique(pool.hashes, return_index=True)[1][:POOL_SAMPLE]


def _neighbourhoods(rows: Floats) -> Floats:
    """For each unit vector, the direction of the mean of its nearest others."""
    means, count = np.zeros_like(rows), min(NEIGHBOURS, len(rows) - 1)
    for start in range(0, len(rows), ROWS_PER_CHUNK):
        distances = -rows[start : start + ROWS_PER_CHUNK] @ rows.T
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest = np.argpartition(distances, count, axis=1)[:, :count]
        means[start : start + ROWS_PER_CHUNK] = rows[nearest].sum(axis=1)
    return unit(means)
