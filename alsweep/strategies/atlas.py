"""Active transfer learning for adaptive sampling (Munro 2020), as in the argument-mining paper."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count, Positive
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.utils.arrays import Floats, Mask, compact, is_sparse


@dataclass(frozen=True)
class Atlas:
    """ATLAS (Munro 2020; Solmsdorf et al. 2021): the items that the learner probably gets wrong.

    A second model learns from the dev set's (items, dim) vectors where the learner errs, and picks
    `step` such items. It is then fitted again with those marked as right, so that the next step
    finds other errors.
    """

    needs: ClassVar = (Need.DEV,)

    step: Count = 8
    pick: Literal["random", "likeliest"] = "random"
    hidden: Count = 128
    epochs: Count = 10
    lr: Positive = 0.001
    batch_size: Count = 64

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        assert pool.dev is not None
        wrong = pool.scorer.wrong_items(pool.dev, pool.model.predict(pool.dev.inputs))
        if wrong.all() or not wrong.any():
            state = "wrong" if wrong.all() else "right"
            pool.note(
                f"ATLAS: every dev item is {state}, so steps with nothing to learn drew at random."
            )
        known, candidates = _item_vectors(pool)

        queries: list[Query] = []
        while (reachable := allowance.within_reach(pool.ids, queries)).any():
            chances = np.where(reachable, self._chances(known, wrong, candidates, rng), -1)
            suspects = chances > 0.5
            if suspects.sum() < self.step:
                pool.note(
                    f"ATLAS: under {self.step} items looked wrong in a step; took the likeliest."
                )
            elif self.pick == "random":
                chances = np.where(suspects, rng.random(len(pool)), -1)
            picks = allowance.fill(pool.ranked_by(chances)[: self.step], after=queries)
            queries += picks
            places = np.searchsorted(pool.ids, [query.item for query in picks])
            known = np.vstack([known, candidates[places]])
            wrong = np.append(wrong, np.zeros(len(picks), bool))
        return queries

    def _chances(self, known: Floats, wrong: Mask, candidates: Floats, rng: Generator) -> Floats:
        """How likely the learner is to get each candidate wrong, by a model fitted afresh."""

        if wrong.all() or not wrong.any():
            return np.ones(len(candidates))
        model = ErrorModel(known.shape[1], self.hidden, rng)
        model.fit(known, wrong, self.epochs, self.batch_size, self.lr, rng)
        return model.chances(candidates)


def _item_vectors(pool: Pool) -> tuple[Floats, Floats]:
    assert pool.dev is not None
    dev, candidates = pool.model.embed(pool.dev.inputs), pool.model.embed(pool.inputs)
    if not is_sparse(dev):
        return dev, candidates
    from scipy.sparse import vstack

    both = compact(vstack([dev, candidates]), fit_on=dev)
    both /= both.std() or 1  # ten epochs are too few to learn from small numbers
    return both[: dev.shape[0]], both[dev.shape[0] :]


class ErrorModel:
    """Predicts where the learner errs: linear, ReLU, linear, with binary cross-entropy.

    It is fitted several times an episode, so it is in NumPy for speed, with torch's initialisation.
    """

    def __init__(self, dim: int, hidden: int, rng: Generator) -> None:
        shapes = [((dim, hidden), dim), ((hidden,), dim), ((hidden,), hidden), ((1,), hidden)]
        self.weights = [
            (rng.uniform(-1, 1, shape) * fan_in**-0.5).astype(np.float32)
            for shape, fan_in in shapes
        ]

    def fit(
        self, vectors: Floats, wrong: Mask, epochs: int, batch_size: int, lr: float, rng: Generator
    ) -> None:
        from alsweep.learners.adam import Adam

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
        from scipy.special import expit

        inner, inner_bias, outer, outer_bias = self.weights
        hidden = np.maximum(vectors @ inner + inner_bias, 0)
        return hidden, expit(hidden @ outer + outer_bias)
