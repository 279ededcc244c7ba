"""Kernel ridge regression in closed form, with its leave-one-out errors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from alsweep.utils.arrays import Floats, Matrix
from alsweep.utils.kernels import cosines, gaussian

ROWS_PER_CHUNK = 2048
JITTER = 1e-7  # keeps the landmarks' kernel invertible when two texts are the same


class Ridge:
    """A linear ridge regression on Nyström features (Williams and Seeger 2001).

    The first `landmarks` rows are the centres of the kernels. That is exact while every row is a
    landmark. Beyond that all rows still count, and the cost grows only linearly with them.
    `rows` gives a slice of the (n, dim) unit vectors, which need never be in memory at once.
    `targets` is a stack of (n, outputs) arrays, fitted alike.
    """

    def __init__(self, rows: Callable[[slice], Matrix], targets: Floats, landmarks: int) -> None:
        self.rows, self.targets = rows, targets
        self.count = min(landmarks, targets.shape[1])
        # Beyond the landmarks, the features are in float32. They take half the time, and the
        # rounding is far smaller than what the approximation leaves out.
        self.dtype = np.float64 if self.count == targets.shape[1] else np.float32
        centres = rows(slice(self.count)).astype(float)
        kernel = gaussian(cosines(centres, centres))
        self.whitening = _cholesky(kernel, JITTER * self.count)
        self.centres = centres.astype(self.dtype)
        self.landmark_features = _solve(self.whitening, kernel.T.astype(self.dtype))
        self.gram = np.zeros((self.count, self.count))
        self.moments = np.zeros((len(targets), self.count, targets.shape[2]))
        for chunk, features in self.features():
            features = features.astype(float, copy=False)  # or `gram` may not be positive
            self.gram += features @ features.T
            self.moments += features @ targets[:, chunk]

    def features(self) -> Iterator[tuple[slice, Floats]]:
        """The Nyström features as (landmarks, rows), a chunk at a time, landmarks first."""
        yield slice(self.count), self.landmark_features
        for start in range(self.count, self.targets.shape[1], ROWS_PER_CHUNK):
            chunk = slice(start, start + ROWS_PER_CHUNK)
            kernel = gaussian(cosines(self.rows(chunk).astype(self.dtype), self.centres))
            yield chunk, _solve(self.whitening, kernel.T)

    def solution(self, penalty: float) -> "RidgeSolution":
        factor = _cholesky(self.gram, penalty)
        weights = [_solve(factor, _solve(factor, each), transposed=True) for each in self.moments]
        return RidgeSolution(self, factor, np.stack(weights))


@dataclass(frozen=True, eq=False)
class RidgeSolution:
    """The fit for one penalty. Each result is a stack, as the targets are."""

    ridge: Ridge
    factor: Floats  # Cholesky's, of the Gram matrix plus the penalty
    weights: Floats  # of the features

    def coefficients(self) -> Floats:
        """The weight of each landmark's kernel."""
        whitening = self.ridge.whitening
        return np.stack([_solve(whitening, each, transposed=True) for each in self.weights])

    def left_out_errors(self) -> Iterator[Floats]:
        """Each row's targets less what a fit without them gives, in the chunks of `features`."""
        for chunk, features in self.ridge.features():
            scaled = _solve(self.factor, features)
            leverage = np.einsum("ij,ij->j", scaled, scaled)
            errors = self.ridge.targets[:, chunk] - features.T @ self.weights
            yield errors / np.maximum(1 - leverage[:, None], np.finfo(leverage.dtype).eps)


def _cholesky(matrix: Floats, added_to_diagonal: float) -> Floats:
    from scipy.linalg import cholesky

    shifted = matrix.T.copy(order="F")
    shifted[np.diag_indices_from(shifted)] += added_to_diagonal
    return cholesky(shifted, lower=True, overwrite_a=True)


def _solve(lower: Floats, columns: Floats, *, transposed: bool = False) -> Floats:
    """In the precision of `columns`."""
    from scipy.linalg import solve_triangular

    lower = lower.astype(columns.dtype, copy=False)
    return solve_triangular(lower, columns, trans=int(transposed), lower=True, check_finite=False)
