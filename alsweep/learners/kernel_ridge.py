"""`kernel_ridge`: a learner for documents that tunes itself on the labels that it has.

The labels' names give a first guess, and kernel ridge regression learns what that guess gets wrong.
Its leave-one-out predictions come free. They choose the penalty and the weight of the names, and
turn scores into probabilities, so that no dev set is needed.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import MinLen

from alsweep.config.settings import Count, Positive
from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.learners.calibration import Calibration, handicaps_for_f1
from alsweep.learners.label_names import NameGuess
from alsweep.learners.ridge import Ridge
from alsweep.utils.arrays import Floats, Ints, Matrix
from alsweep.utils.kernels import Directions, cosines, gaussian

ITEMS_PER_CHUNK = 2048
POOL_SAMPLE = 4000


@dataclass(frozen=True)
class KernelRidge:
    tasks: ClassVar = DOCUMENT_TASKS

    penalties: Annotated[tuple[Positive, ...], MinLen(1)] = (0.03, 0.1, 0.3, 1.0)
    use_names: bool = True
    favour_rare: bool = True
    landmarks: Count = 2000

    def fit(self, train: Examples, training: Training) -> Model:
        pool = training.pool or train.inputs
        sample = pool.subset(np.sort(training.rng.permutation(len(pool))[:POOL_SAMPLE]))
        directions = Directions.among(sample.rows)
        guess = NameGuess.silent(train.inputs.dim, training.label_count)
        if self.use_names and training.name_vectors and _hold_words(training):
            guess = NameGuess.of(directions.of(training.name_vectors()), directions.of(sample.rows))

        # In a random order, so that the first items can serve as the landmarks.
        train = train.subset(training.rng.permutation(len(train)))
        task, rows = train.inputs.task, directions.of(train.inputs.rows)
        truth = task.indicators(train.labels, training.label_count)
        targets = np.stack([truth - 1 / training.label_count, guess.scores(rows)])
        ridge = Ridge(rows, targets, self.landmarks)
        best = min((_Trial.of(ridge, penalty) for penalty in self.penalties), key=_Trial.loss)

        of_truth, of_guess = ridge.coefficients(best.penalty)
        held_out = targets[0, : self.landmarks] - best.errors
        model = KernelModel(
            directions=directions,
            landmarks=rows[: self.landmarks],
            coefficients=(of_truth - best.name_weight * of_guess).astype(np.float32),
            guess=guess,
            name_weight=best.name_weight,
            calibration=Calibration.of(held_out, truth[: self.landmarks], task),
            handicaps=np.zeros(training.label_count),
        )
        if self.favour_rare:
            model.handicaps = handicaps_for_f1(model.logits(sample), task)
        return model


@dataclass
class KernelModel(Model):
    directions: Directions
    landmarks: Matrix
    coefficients: Floats
    guess: NameGuess
    name_weight: float
    calibration: Calibration
    handicaps: Floats  # taken off each label's logit in deciding, and not from its probability

    def logits(self, inputs: Inputs) -> Floats:
        scores = [self._scores(chunk.rows) for chunk in inputs.chunks(ITEMS_PER_CHUNK)]
        return self.calibration.logits(np.vstack(scores))

    def probabilities(self, inputs: Inputs) -> Floats:
        return inputs.task.probabilities(self.logits(inputs))

    def predict(self, inputs: Inputs) -> Ints:
        return inputs.task.decide(inputs.task.probabilities(self.logits(inputs) - self.handicaps))

    def _scores(self, rows: Matrix) -> Floats:
        rows = self.directions.of(rows)
        learnt = gaussian(cosines(rows, self.landmarks)) @ self.coefficients
        return learnt + self.name_weight * self.guess.scores(rows)


@dataclass(frozen=True)
class _Trial:
    """A penalty, the weight of the names that suits it best, and their leave-one-out errors."""

    penalty: float
    name_weight: float
    errors: Floats

    @classmethod
    def of(cls, ridge: Ridge, penalty: float) -> "_Trial":
        # The fit is linear in its targets, so the best weight is a ratio.
        of_truth, of_guess = ridge.left_out_errors(penalty)
        weight = float(np.clip((of_truth * of_guess).sum() / ((of_guess**2).sum() or 1), 0, 1))
        return cls(penalty, weight, of_truth - weight * of_guess)

    def loss(self) -> float:
        return float((self.errors**2).sum())


def _hold_words(training: Training) -> bool:
    """Codes such as 0 and 1 say nothing about a text."""
    return any(sum(map(str.isalpha, name)) for name in training.label_names)
