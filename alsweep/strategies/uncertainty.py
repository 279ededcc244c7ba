"""Strategies that ask for what the model is least sure of."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count
from alsweep.core.inputs import Inputs
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.core.tasks import Task
from alsweep.utils.arrays import Floats, Ints

Pooling = Literal["mean", "sum", "max"]


def entropy(probabilities: Floats) -> Floats:
    logs = np.log(probabilities, where=probabilities > 0, out=np.zeros_like(probabilities))
    return -(probabilities * logs).sum(axis=-1)


def least_confidence(probabilities: Floats) -> Floats:
    return 1 - probabilities.max(axis=-1)


def margin(probabilities: Floats) -> Floats:
    """One minus the lead of the likeliest label, so that high means unsure."""
    ordered = np.sort(probabilities, axis=-1)
    return 1 - (ordered[..., -1] - ordered[..., -2])


def doubts(measure: Callable[[Floats], Floats], probabilities: Floats, task: Task) -> Floats:
    """For each position, the mean of the measure over the choices that are made there."""
    return measure(task.choices(probabilities)).mean(axis=-1)


def pooled(per_position: Floats, inputs: Inputs, pooling: Pooling) -> Floats:
    if pooling == "mean":
        return inputs.item_means(per_position)
    return (np.add if pooling == "sum" else np.maximum).reduceat(per_position, inputs.bounds[:-1])


@dataclass(frozen=True)
class Ranking(ABC):
    """Scores each item by itself, and asks for the best."""

    per_word: bool = False

    @abstractmethod
    def gains(self, pool: Pool, rng: Generator) -> Floats:
        """For each item, a number that is higher the more its label is worth, and not negative."""

    def rank(self, pool: Pool, rng: Generator) -> Ints:
        gains = self.gains(pool, rng)
        return pool.ranked_by(gains / pool.lengths if self.per_word else gains)

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        return allowance.fill(self.rank(pool, rng))


@dataclass(frozen=True)
class _Uncertainty(Ranking):
    """Turns the (positions, labels) probabilities into a doubt for each position.

    `pooling` joins those of a sentence's words. With `marginals`, a word's probabilities allow for
    its neighbours' tags. With several labels to a document, the doubt is the mean over the labels.
    """

    pooling: Pooling = "mean"
    marginals: bool = False

    @abstractmethod
    def measure(self, probabilities: Floats) -> Floats: ...

    def gains(self, pool: Pool, rng: Generator) -> Floats:
        believe = pool.model.marginals if self.marginals else pool.model.probabilities

        def score(items: Inputs) -> Floats:
            return pooled(doubts(self.measure, believe(items), items.task), items, self.pooling)

        return pool.scores(score)


class LeastConfidence(_Uncertainty):
    """The items whose likeliest label is least likely (Lewis and Gale 1994)."""

    def measure(self, probabilities: Floats) -> Floats:
        return least_confidence(probabilities)


class Margin(_Uncertainty):
    """The items whose two likeliest labels are closest (Scheffer et al. 2001)."""

    def measure(self, probabilities: Floats) -> Floats:
        return margin(probabilities)


class Entropy(_Uncertainty):
    """The items whose labels have the highest entropy (Settles and Craven 2008)."""

    def measure(self, probabilities: Floats) -> Floats:
        return entropy(probabilities)


@dataclass(frozen=True)
class Mnlp(Ranking):
    """Maximum normalised log-probability (Shen et al. 2018): of the best path, per word."""

    def gains(self, pool: Pool, rng: Generator) -> Floats:
        return -pool.scores(pool.model.best_log_probability) / pool.inputs.positions


@dataclass(frozen=True)
class Bald(Ranking):
    """The mutual information between a label and the dropout mask (Gal et al. 2017).

    From (passes, positions, labels) probabilities: their mean's entropy, less the mean entropy.
    """

    needs: ClassVar = (Need.DROPOUT,)

    pooling: Pooling = "mean"
    passes: Count = 10

    def gains(self, pool: Pool, rng: Generator) -> Floats:
        def score(items: Inputs) -> Floats:
            samples = np.stack([pool.model.sample(items, rng) for _ in range(self.passes)])
            of_mean, of_each = (doubts(entropy, p, items.task) for p in (samples.mean(0), samples))
            return pooled(of_mean - of_each.mean(axis=0), items, self.pooling)

        return pool.scores(score)
