"""Adam for NumPy arrays, for models so small that torch's overhead would be most of a step."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from alsweep.utils.arrays import Floats


class Adam:
    """Adam (Kingma and Ba 2015) with torch's defaults. It changes float32 `parameters` in place."""

    def __init__(self, parameters: Sequence[Floats], lr: float) -> None:
        self.states = [(p.reshape(-1), *np.zeros((2, p.size), np.float32)) for p in parameters]
        self.lr, self.steps = lr, 0

    def step(self, gradients: Sequence[Floats]) -> None:
        self.steps += 1
        stride = np.float32(self.lr / (1 - 0.9**self.steps))
        correction = np.float32(1 / (1 - 0.999**self.steps))
        for state, gradient in zip(self.states, gradients, strict=True):
            _update(*state, gradient.reshape(-1), stride, correction)


@njit(cache=True, error_model="numpy")
def _update(
    values: Floats, mean: Floats, square: Floats, gradient: Floats, stride: float, correction: float
) -> None:
    for i in range(len(values)):
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i])
        square[i] += np.float32(0.001) * (gradient[i] * gradient[i] - square[i])
        values[i] -= stride * mean[i] / (np.sqrt(square[i] * correction) + np.float32(1e-8))
