"""Similarities between vectors, dense or sparse, that suit every encoding's scale."""

from dataclasses import dataclass

import numpy as np

from alsweep.utils.arrays import Floats, Matrix, dense, is_sparse, squared_norms


@dataclass(frozen=True)
class Directions:
    """Turns rows into unit vectors, as seen from a centre.

    A transformer's vectors all point much the same way until they are centred. Sparse rows do not,
    and have no centre, which keeps them sparse.
    """

    centre: Floats | None = None

    @classmethod
    def among(cls, rows: Matrix) -> "Directions":
        return cls(None if is_sparse(rows) else rows.mean(axis=0))

    def of(self, rows: Matrix) -> Matrix:
        return unit(rows if self.centre is None else rows - self.centre)


def unit(rows: Matrix) -> Matrix:
    """A row of zeros stays as it is."""
    lengths = np.sqrt(squared_norms(rows))[:, None]
    scales = 1 / np.where(lengths > 0, lengths, 1)
    return rows.multiply(scales).tocsr() if is_sparse(rows) else rows * scales


def cosines(rows: Matrix, others: Matrix) -> Floats:
    """The cosines between unit vectors, as (rows, others)."""
    return dense(rows @ others.T)


def gaussian(cosines: Floats, sharpness: float = 1.0) -> Floats:
    """The Gaussian kernel between unit vectors."""
    exponents = cosines - 1
    exponents *= sharpness
    return np.exp(exponents, out=exponents)
