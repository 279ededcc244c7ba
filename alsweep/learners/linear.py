"""The training of `lin_crf`. It reads each word's vector straight from the shared matrix, once."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.random import Generator

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.learners.adam import Adam
from alsweep.learners.crf import CrfModel
from alsweep.learners.crf_kernels import loss_and_gradients
from alsweep.learners.dropout import drop
from alsweep.learners.epochs import EpochLearner
from alsweep.utils.arrays import Floats, Ints, softmax
from alsweep.utils.streams import draw_seed


@dataclass
class LinearModel(CrfModel):
    weight: Floats  # (tags, dim)
    bias: Floats
    table: Floats
    dropout: float

    def emissions(self, inputs: Inputs, rate: float = 0.0, key: int = 0) -> Floats:
        return _emissions(
            inputs.corpus.matrix, inputs.row_numbers, self.weight, self.bias, rate, key
        )

    def sample(self, inputs: Inputs, rng: Generator) -> Floats:
        return softmax(self.emissions(inputs, self.dropout, draw_seed(rng)))


class LinearTrainer:
    """The first weights have the distributions of torch's `Linear` and pytorch-crf's `CRF`."""

    def __init__(self, learner: EpochLearner, dim: int, training: Training) -> None:
        self.learner, self.rng = learner, training.rng
        tags = training.label_count
        limits = [((tags, dim), dim**-0.5), ((tags,), dim**-0.5), ((tags + 2, tags), 0.1)]
        self.parameters = [self.rng.uniform(-b, b, shape).astype(np.float32) for shape, b in limits]
        self.optimizer = Adam(self.parameters, learner.lr)

    def gradients(self, batch: Examples, key: int) -> tuple[Floats, ...]:
        inputs = batch.inputs
        data = (inputs.corpus.matrix, inputs.row_numbers, inputs.bounds, batch.labels)
        return _gradients(*data, *self.parameters, self.learner.dropout, key)

    def step(self, batch: Examples) -> None:
        self.optimizer.step(self.gradients(batch, draw_seed(self.rng)))

    def snapshot(self) -> Model:
        weight, bias, table = (values.copy() for values in self.parameters)
        return LinearModel(weight, bias, table, self.learner.dropout)


@njit(cache=True, fastmath={"reassoc", "contract"})
def _score_word(vector: Floats, weight: Floats, bias: Floats, out: Floats) -> None:
    for tag in range(len(bias)):
        total = bias[tag]
        for index in range(len(vector)):
            total += weight[tag, index] * vector[index]
        out[tag] = total


@njit(cache=True)
def _emissions(
    matrix: Floats, rows: Ints, weight: Floats, bias: Floats, rate: float, key: int
) -> Floats:
    dim = matrix.shape[1]
    emissions = np.empty((len(rows), len(bias)), np.float32)
    vector = np.empty(dim, np.float32)
    for word, row in enumerate(rows):
        if rate:
            drop(matrix[row], rate, key + word * dim, vector)
            _score_word(vector, weight, bias, emissions[word])
        else:
            _score_word(matrix[row], weight, bias, emissions[word])
    return emissions


@njit(cache=True, fastmath={"contract"})
def _gradients(
    matrix: Floats,
    rows: Ints,
    bounds: Ints,
    gold: Ints,
    weight: Floats,
    bias: Floats,
    table: Floats,
    rate: float,
    key: int,
) -> tuple[Floats, Floats, Floats]:
    """Of the batch's mean loss. It takes a sentence at a time, so that the vectors stay in cache.

    `gold` may hold `UNKNOWN`.
    """
    tags, dim = weight.shape
    d_weight, d_bias, d_table = np.zeros_like(weight), np.zeros_like(bias), np.zeros_like(table)
    longest = np.diff(bounds).max() + 3
    vectors, emissions = np.zeros((longest, dim), np.float32), np.empty((longest, tags), np.float32)
    errors = np.empty(longest, np.float32)
    share = 1 / (len(bounds) - 1)
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        for word in range(length):
            drop(matrix[rows[first + word]], rate, key + (first + word) * dim, vectors[word])
            _score_word(vectors[word], weight, bias, emissions[word])
        _, d_emissions, d_sentence_table = loss_and_gradients(
            emissions[:length], np.array([0, length]), table, gold[first : first + length]
        )
        d_table += d_sentence_table * share
        for tag in range(tags):
            errors[:] = 0
            for word in range(length):
                errors[word] = d_emissions[word, tag] * share
                d_bias[tag] += errors[word]
            _add_weighted(d_weight[tag], errors[: length + 3], vectors)
    return d_weight, d_bias, d_table


@njit(cache=True, fastmath={"contract"})
def _add_weighted(total: Floats, weights: Floats, vectors: Floats) -> None:
    """Four vectors for each pass over `total`. The last three weights are zeros, as padding."""
    for first in range(0, len(weights) - 3, 4):
        a, b, c, d = weights[first : first + 4]
        p, q, r, s = vectors[first], vectors[first + 1], vectors[first + 2], vectors[first + 3]
        for i in range(len(total)):
            total[i] = total[i] + a * p[i] + b * q[i] + c * r[i] + d * s[i]
