"""Kernel ridge regression in closed form, for any penalty, with its leave-one-out errors."""

import numpy as np

from alsweep.utils.arrays import Floats, Matrix
from alsweep.utils.kernels import cosines, gaussian

ROWS_PER_CHUNK = 2048
JITTER = 1e-7  # keeps the landmarks' kernel invertible when two texts are the same


class Ridge:
    """The first rows are the landmarks, and the fit is a sum of kernels around them (Nyström).

    That is exact while every row is a landmark. Beyond that, all rows still count, and the cost
    grows only in step with them. `targets` is a stack of (rows, outputs) arrays, fitted alike.
    """

    def __init__(self, rows: Matrix, targets: Floats, landmarks: int) -> None:
        from scipy.linalg import eigh

        centres = rows[:landmarks].astype(float)
        count = centres.shape[0]
        own = gaussian(cosines(centres, centres))
        self.targets = targets[:, :count]
        gram, moments = own.T @ own, own.T @ self.targets
        for start in range(count, rows.shape[0], ROWS_PER_CHUNK):
            chunk = slice(start, start + ROWS_PER_CHUNK)
            kernel = gaussian(cosines(rows[chunk].astype(float), centres))
            gram += kernel.T @ kernel
            moments += kernel.T @ targets[:, chunk]
        # In this basis the penalty and the squared error are both diagonal.
        self.strengths, self.basis = eigh(gram, own + JITTER * count * np.eye(count))
        self.moments = self.basis.T @ moments
        self.features = own @ self.basis

    def coefficients(self, penalty: float) -> Floats:
        """Of the landmarks' kernels."""
        return self.basis @ self._weights(penalty)

    def left_out_errors(self, penalty: float) -> Floats:
        """For each landmark, its targets less what a fit without them would give."""
        leverage = self.features**2 @ (1 / (self.strengths + penalty))
        return (self.targets - self.features @ self._weights(penalty)) / (1 - leverage[:, None])

    def _weights(self, penalty: float) -> Floats:
        return self.moments / (self.strengths + penalty)[:, None]
