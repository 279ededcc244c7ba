"""Strategies that spread a batch over the model's own space."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.core.tasks import Task
from alsweep.strategies.geometry import Space
from alsweep.utils.arrays import Floats, Matrix, dense, squared_norms, sum_runs

SENTENCES_PER_CHUNK = 256


@dataclass(frozen=True)
class Coreset:
    """Greedy k-centres (Sener and Savarese 2018), on the model's (items, dim) vectors.

    The next pick is the item that is furthest from its nearest labelled or picked one.
    """

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        space = Space(pool.model.embed(pool.inputs))
        if not len(pool.labelled):
            nearest = np.full(len(pool), np.inf)
        else:
            blocks = space.distances_to(pool.model.embed(pool.labelled.inputs))
            nearest = np.min([block.min(axis=1) for block in blocks], axis=0)
        queries: list[Query] = []
        while (reachable := allowance.within_reach(pool.ids, queries)).any():
            place = int(np.where(reachable, nearest, -1).argmax())
            queries.append(allowance.query(pool.ids[place]))
            nearest = np.minimum(nearest, space.distances_to_own(place))
        return queries


@dataclass(frozen=True)
class Badge:
    """BADGE (Ash et al. 2020): k-means++ over the output layer's gradients.

    An item's gradient, of labels × dim numbers, is taken as if its predicted label were right. It
    is long where the model is unsure. The first pick is the longest.
    """

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        gradients = gradient_space(pool)
        nearest = np.full(len(pool), np.inf)
        queries: list[Query] = []
        while (reachable := allowance.within_reach(pool.ids, queries)).any():
            if not queries:
                place = int(np.where(reachable, gradients.norms, -1).argmax())
            else:
                weights = nearest * reachable if nearest[reachable].any() else reachable
                place = int(rng.choice(len(pool), p=weights / weights.sum()))
            queries.append(allowance.query(pool.ids[place]))
            nearest = np.minimum(nearest, gradients.distances_to_own(place))
        return queries


class _OuterProducts(Space):
    """Each vector is the outer product of a row of `errors` and one of `features`, never formed."""

    def __init__(self, errors: Floats, features: Matrix) -> None:
        super().__init__(features)
        self.errors = errors
        self.norms = self.norms * squared_norms(errors)

    def products(self, place: int) -> Floats:
        return super().products(place) * (self.errors @ self.errors[place])


def gradient_space(pool: Pool) -> Space:
    """A sentence's gradient is the mean of its words'."""
    if not (task := pool.inputs.task).labels_words:
        errors = _errors(pool.model.probabilities(pool.inputs), task)
        return _OuterProducts(errors, pool.model.features(pool.inputs))
    chunks = []
    for chunk in pool.inputs.chunks(SENTENCES_PER_CHUNK):
        errors = _errors(pool.model.marginals(chunk), task)
        features = dense(pool.model.features(chunk))
        sums = np.hstack([sum_runs(features, chunk.positions, of_label) for of_label in errors.T])
        chunks.append(sums / chunk.positions[:, None].astype(sums.dtype))
    return Space(np.vstack(chunks))


def _errors(probabilities: Floats, task: Task) -> Floats:
    return probabilities - task.indicators(task.decide(probabilities), probabilities.shape[1])
