"""Another model's guesses, weighed against a learner's own scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from alsweep.core.inputs import Examples, Inputs
from alsweep.utils.arrays import Floats, Mask

# Of (positions, labels) scores: their negative log-likelihood, and its gradient.
Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]

# The standard deviations of the Gaussian priors. Pairs are for a guess, and for its confidence.
OWN_SPREAD = 0.3
SHARED_SPREADS = np.array([2.5, 1.0])
SINGLE_SPREADS = np.array([0.5, 0.5])


@dataclass(frozen=True)
class Hint:
    """Stacking (Wolpert 1992): a linear model over the learner's scores and the guess.

    Each guessed label adds to the score of every label, and more or less so with its confidence.
    All of these weights start at zero, so a guess counts only as far as the labels bear it out.
    An item without a guess keeps the learner's scores.
    """

    labels: tuple[str, ...]
    confidences: Floats  # percentiles of those seen in training; a new one counts by its rank
    own_weight: float
    weights: Floats  # (2, labels + 1, labels), as `_features` has them

    @classmethod
    def of(cls, inputs: Inputs, held_out: Floats, labels: tuple[str, ...], loss: Loss) -> "Hint":
        """All `inputs` have a guess. `held_out` has their scores from fits without them."""
        from scipy.optimize import minimize

        known = (given := _confidences(inputs))[~np.isnan(given)]
        percentiles = np.percentile(known, np.arange(101)) if len(known) else known
        count = len(labels)
        start = cls(labels, percentiles, 1.0, np.zeros((2, count + 1, count)))
        features = start._features(inputs)
        # The labels share two weights: of the guessed label itself, and of there being a guess.
        patterns = np.zeros((2, count + 1, count))
        patterns[0, :-1], patterns[1, -1] = np.eye(count), 1

        def hint_at(draws: Floats) -> Hint:
            """Each parameter is in units of its prior's standard deviation."""
            shared = np.tensordot(SHARED_SPREADS[:, None] * draws[1:5].reshape(2, 2), patterns, 1)
            single = SINGLE_SPREADS[:, None, None] * draws[5:].reshape(shared.shape)
            own_weight = float(np.exp(OWN_SPREAD * draws[0]))
            return replace(start, own_weight=own_weight, weights=shared + single)

        def objective(draws: Floats) -> tuple[float, Floats]:
            hint = hint_at(draws)
            value, d_scores = loss(hint._joined(held_out, features))
            d_weights = features.transpose(0, 2, 1) @ d_scores
            gradients = [
                [OWN_SPREAD * hint.own_weight * (d_scores * held_out).sum()],
                (SHARED_SPREADS[:, None] * np.einsum("vij,pij->vp", d_weights, patterns)).ravel(),
                (SINGLE_SPREADS[:, None, None] * d_weights).ravel(),
            ]
            return value + float(draws @ draws) / 2, np.concatenate(gradients) + draws

        zeros = np.zeros(5 + start.weights.size)
        return hint_at(minimize(objective, zeros, jac=True, method="L-BFGS-B", tol=1e-6).x)

    def scores(self, own: Floats, inputs: Inputs) -> Floats:
        """`own` and the result are (positions, labels)."""
        if not (guessed := has_guess(inputs)).any():
            return own
        scores, places = own.copy(), np.repeat(guessed, inputs.positions)
        features = self._features(inputs.subset(np.flatnonzero(guessed)))
        scores[places] = self._joined(own[places], features)
        return scores

    def _joined(self, own: Floats, features: Floats) -> Floats:
        return self.own_weight * own + (features @ self.weights).sum(axis=0)

    def _features(self, inputs: Inputs) -> Floats:
        """(2, positions, labels + 1): a 1 for each guessed label and a constant; and the same
        times the confidence's rank, from -1 to 1. A guess without a confidence has rank 0."""
        plain = np.column_stack([_guessed(inputs, self.labels), np.ones(inputs.bounds[-1])])
        confidences = _confidences(inputs)[:, None]
        above = (confidences > self.confidences).sum(axis=1)
        below = (confidences < self.confidences).sum(axis=1)
        ranks = np.repeat((above - below) / max(len(self.confidences), 1), inputs.positions)
        return np.stack([plain, plain * ranks[:, None]])


def has_guess(inputs: Inputs) -> Mask:
    return np.array([guess is not None for guess in inputs.guesses], bool)


def can_judge_guess(train: Examples) -> Mask:
    """A model's label may be the guess itself, and so says nothing of how good that is."""
    return has_guess(train.inputs) & ~np.isin(train.inputs.ids, list(train.model_labelled))


def evidence(inputs: Inputs, d_scores: Floats, labels: tuple[str, ...]) -> float:
    """A score test: by how many standard errors following the guesses would lower the loss.

    `d_scores` is the loss's gradient. Each item is one observation, however many words it has.
    """
    guessed = _guessed(inputs, labels)
    by_position = ((guessed.mean(axis=0) - guessed) * d_scores).sum(axis=1)
    gains = np.add.reduceat(by_position, inputs.bounds[:-1])
    return float(gains.sum() / (np.linalg.norm(gains) or 1))


def _guessed(inputs: Inputs, labels: tuple[str, ...]) -> Floats:
    ids = inputs.task.label_ids((guess.labels for guess in inputs.guesses if guess), labels)
    return inputs.task.indicators(ids, len(labels))


def _confidences(inputs: Inputs) -> Floats:
    """NaN where none is given."""
    return np.array([guess.confidence for guess in inputs.guesses if guess], float)
