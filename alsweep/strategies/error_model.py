"""ATLAS's second model. It is fitted several times an episode, so it is written out for speed."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from alsweep.learners.adam import Adam
from alsweep.utils.arrays import Floats, Mask


class ErrorModel:
    """Linear, ReLU, linear, with binary cross-entropy; it starts as torch's layers do."""

    def __init__(self, dim: int, hidden: int, rng: Generator) -> None:
        shapes = [((dim, hidden), dim), ((hidden,), dim), ((hidden,), hidden), ((1,), hidden)]
        self.weights = [
            (rng.uniform(-1, 1, shape) * fan_in**-0.5).astype(np.float32)
            for shape, fan_in in shapes
        ]

    def fit(
        self, vectors: Floats, wrong: Mask, epochs: int, batch_size: int, lr: float, rng: Generator
    ) -> None:
        optimizer = Adam(self.weights, lr)
        for _ in range(epochs):
            order = rng.permutation(len(vectors))
            for batch in np.split(order, range(batch_size, len(order), batch_size)):
                optimizer.step(self.gradients(vectors[batch], wrong[batch]))

    def chances(self, vectors: Floats) -> Floats:
        return self._forward(vectors)[1]

    def gradients(self, vectors: Floats, wrong: Mask) -> list[Floats]:
        hidden, chances = self._forward(vectors)
        d_output = (chances - wrong) / len(wrong)
        d_hidden = np.outer(d_output, self.weights[2]) * (hidden > 0)
        return [
            vectors.T @ d_hidden,
            d_hidden.sum(0),
            d_output @ hidden,
            d_output.sum(keepdims=True),
        ]

    def _forward(self, vectors: Floats) -> tuple[Floats, Floats]:
        inner, inner_bias, outer, outer_bias = self.weights
        hidden = np.maximum(vectors @ inner + inner_bias, 0)
        return hidden, expit(hidden @ outer + outer_bias)
