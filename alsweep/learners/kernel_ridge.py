"""`kernel_ridge`: a learner for documents that tunes itself on the labels that it has."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import MinLen

from alsweep.config.fields import Count, Neutral, Positive
from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS, Task
from alsweep.learners.calibration import Calibration, adjustments_for_f1, cross_entropy
from alsweep.learners.hint import Hint, can_judge_guess
from alsweep.learners.name_guess import NameGuess
from alsweep.learners.ridge import Ridge, RidgeSolution
from alsweep.utils.arrays import Floats, Ints, Matrix
from alsweep.utils.kernels import Directions, cosines, gaussian

ITEMS_PER_CHUNK = 2048
POOL_SAMPLE = 4000
HINT_FOLDS = 10


@dataclass(frozen=True)
class KernelRidge:
    """Kernel ridge regression on one 0/1 target for each label, with the kernel exp(cosine − 1).

    The labels' names give a first guess, and the regression learns what that guess gets wrong. Its
    leave-one-out predictions have a closed form. They choose the penalty and the weight of the
    names, and turn scores into probabilities, so that no dev set is needed. They also show how far
    another model's guesses can be trusted: see `Hint`.
    """

    tasks: ClassVar = DOCUMENT_TASKS
    uses: ClassVar = (Need.GUESSES,)

    penalties: Annotated[tuple[Positive, ...], MinLen(1)] = (0.03, 0.1, 0.3, 1.0)
    use_names: bool = True
    favour_rare: bool = True
    landmarks: Count = 2000
    use_guesses: Annotated[bool, Neutral(True)] = True

    def fit(self, train: Examples, training: Training) -> Model:
        pool = training.pool or train.inputs
        sample = pool.subset(np.sort(training.rng.permutation(len(pool))[:POOL_SAMPLE]))
        directions = Directions.among(sample.rows)
        guess = NameGuess.uniform(train.inputs.dim, training.label_count)
        if self.use_names and training.name_vectors and _hold_words(training):
            guess = NameGuess.of(directions.of(training.name_vectors()), directions.of(sample.rows))

        # In a random order, so that the first items can serve as the landmarks.
        train = train.subset(order := training.rng.permutation(len(train)))
        task, rows = train.inputs.task, partial(_unit_rows, train.inputs, directions)
        truth = task.indicators(train.labels, training.label_count)
        targets = np.stack([truth - 1 / training.label_count] * 2)  # the second is for the guess
        for start in range(0, len(train), ITEMS_PER_CHUNK):
            chunk = slice(start, start + ITEMS_PER_CHUNK)
            targets[1, chunk] = guess.scores(rows(chunk))
        ridge = Ridge(rows, targets, self.landmarks)
        trials = (_Trial.of(ridge.solution(penalty)) for penalty in self.penalties)
        best = min(trials, key=_Trial.loss)

        of_truth, of_guess = best.solution.coefficients()
        held_out = targets[0, : self.landmarks] - best.errors
        model = KernelModel(
            directions=directions,
            landmarks=rows(slice(self.landmarks)),
            coefficients=(of_truth - best.name_weight * of_guess).astype(np.float32),
            guess=guess,
            name_weight=best.name_weight,
            calibration=Calibration.of(held_out, truth[: self.landmarks], task),
            adjustments=np.zeros(training.label_count),
        )
        if self.use_guesses and pool.corpus.texts.guesses:
            left_out = model.calibration.logits(best.left_out_scores())
            model.hint = _hint(train, left_out, tuple(training.scorer.labels))
        if self.favour_rare:
            model.adjustments = adjustments_for_f1(model.logits(sample), task)
        model.fitted_on = best, order, train
        return model


@dataclass
class KernelModel(Model):
    directions: Directions
    landmarks: Matrix  # (landmarks, dim)
    coefficients: Floats  # (landmarks, labels)
    guess: NameGuess
    name_weight: float
    calibration: Calibration
    adjustments: Floats  # (labels,), subtracted from the logits for `predict` alone
    hint: Hint | None = None
    # For `left_out`: the fit, the order of its rows, and those. A saved model goes without.
    fitted_on: "tuple[_Trial, Ints, Examples] | None" = field(default=None, init=False, repr=False)

    def logits(self, inputs: Inputs) -> Floats:
        return np.vstack([self._logits(chunk) for chunk in inputs.chunks(ITEMS_PER_CHUNK)])

    def probabilities(self, inputs: Inputs) -> Floats:
        return inputs.task.probabilities(self.logits(inputs))

    def predict(self, inputs: Inputs) -> Ints:
        return self._decide(self.logits(inputs), inputs.task)

    def left_out(self) -> tuple[Ints, Floats] | None:
        """The penalty, the names' weight, the calibration and the landmarks stay as they are.

        A hint has many weights, and so is cross-validated.
        """
        if self.fitted_on is None:
            return None
        trial, order, train = self.fitted_on
        logits = self.calibration.logits(trial.left_out_scores())
        if self.hint:
            logits = _cross_hinted(train, logits, self.hint.labels)
        logits, task = logits[np.argsort(order)], train.inputs.task
        return self._decide(logits, task), task.probabilities(logits)

    def _decide(self, logits: Floats, task: Task) -> Ints:
        return task.decide(task.probabilities(logits - self.adjustments))

    def _logits(self, inputs: Inputs) -> Floats:
        rows = self.directions.of(inputs.rows)
        learnt = gaussian(cosines(rows, self.landmarks)) @ self.coefficients
        logits = self.calibration.logits(learnt + self.name_weight * self.guess.scores(rows))
        return self.hint.scores(logits, inputs) if self.hint else logits


@dataclass(frozen=True)
class _Trial:
    """A penalty's fit, the names' best weight with it, and the landmarks' leave-one-out errors."""

    solution: RidgeSolution
    name_weight: float
    errors: Floats

    @classmethod
    def of(cls, solution: RidgeSolution) -> "_Trial":
        # The fit is linear in its targets, so the best weight is a ratio.
        of_truth, of_guess = next(solution.left_out_errors())
        weight = float(np.clip((of_truth * of_guess).sum() / ((of_guess**2).sum() or 1), 0, 1))
        return cls(solution, weight, of_truth - weight * of_guess)

    def left_out_scores(self) -> Floats:
        """The leave-one-out scores of all training rows, not only of the landmarks."""
        of_truth, of_guess = np.concatenate(list(self.solution.left_out_errors()), axis=1)
        return self.solution.ridge.targets[0] - (of_truth - self.name_weight * of_guess)

    def loss(self) -> float:
        return float((self.errors**2).sum())


def _unit_rows(inputs: Inputs, directions: Directions, chunk: slice) -> Matrix:
    return directions.of(inputs.subset(chunk).rows)


def _hint(train: Examples, left_out: Floats, labels: tuple[str, ...]) -> Hint | None:
    if not len(places := np.flatnonzero(can_judge_guess(train))):
        return None
    task = train.inputs.task
    truth = task.indicators(train.labels[places], len(labels))
    loss = partial(cross_entropy, truth=truth, task=task)
    return Hint.of(train.inputs.subset(places), left_out[places], labels, loss)


def _cross_hinted(train: Examples, left_out: Floats, labels: tuple[str, ...]) -> Floats:
    """Each example's logits with a hint that was weighed on others. Their order is random."""
    hinted, folds = left_out.copy(), np.arange(len(train)) % HINT_FOLDS
    for fold in np.unique(folds):
        own, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        if hint := _hint(train.subset(others), left_out[others], labels):
            hinted[own] = hint.scores(left_out[own], train.inputs.subset(own))
    return hinted


def _hold_words(training: Training) -> bool:
    """Codes such as 0 and 1 say nothing about a text."""
    return any(sum(map(str.isalpha, name)) for name in training.label_names)
