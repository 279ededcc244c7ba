"""Any scikit-learn classifier as a learner."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.utils.arrays import Floats, Ints, Matrix, softmax
from alsweep.utils.errors import InputError
from alsweep.utils.streams import draw_seed


@dataclass(frozen=True)
class Estimator(Checked):
    """Fits a clone of a scikit-learn classifier to the (positions, dim) rows.

    In tagging it labels each word by itself. With several labels, each gets a classifier.
    """

    classifier: Any

    @cached_property
    def needs(self) -> tuple[Need, ...]:
        from scipy.sparse import csr_array

        trials = {
            Need.DENSE: (csr_array(np.eye(10)), "dense data is required"),
            Need.COUNTS: (-np.eye(10), "Negative values in data"),
        }
        return tuple(need for need, trial in trials.items() if _refuses(self.classifier, *trial))

    def check(self, preflight: Preflight) -> None:
        classifier, name = self.classifier, type(self.classifier).__name__
        if not any(
            hasattr(classifier, method) for method in ("predict_proba", "decision_function")
        ):
            raise InputError(f"The learner {name} is no classifier with probabilities or scores.")
        try:
            getattr(classifier, "_validate_params", lambda: None)()
        except ValueError as error:
            raise InputError(f"The learner {name}: {error}") from None

    def fit(self, train: Examples, training: Training) -> Model:
        from sklearn.base import clone

        classifier = clone(self.classifier)
        unseeded = [
            name
            for name, value in classifier.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        classifier.set_params(**{name: draw_seed(training.rng) for name in unseeded})
        rows = train.inputs.rows
        if train.inputs.task.one_label:
            return EstimatorModel(classifier.fit(rows, train.labels), training.label_count)
        models = {
            label: EstimatorModel(clone(classifier).fit(rows, column), 2)
            for label, column in enumerate(train.labels.T)
            if np.ptp(column)
        }
        return _OneForEachLabel(models, train.labels[0], bool(train.labels.any(axis=1).all()))


def _refuses(classifier: Any, rows: Matrix, complaint: str) -> bool:
    """Whether a trial fit fails with this complaint. scikit-learn's tags are often wrong."""
    from sklearn.base import clone

    try:
        with warnings.catch_warnings(action="ignore"):
            clone(classifier).fit(rows, np.arange(10) % 2)
    except Exception as error:  # any other complaint may be about these made-up rows
        return complaint in str(error)
    return False


@dataclass
class EstimatorModel(Model):
    classifier: Any
    label_count: int

    def predict(self, inputs: Inputs) -> Ints:
        return self.classifier.predict(inputs.rows)

    def probabilities(self, inputs: Inputs) -> Floats:
        return self.of_rows(inputs.rows)

    def of_rows(self, rows: Matrix) -> Floats:
        """A label that training never showed keeps its column, at zero."""
        if hasattr(self.classifier, "predict_proba"):
            seen = self.classifier.predict_proba(rows)
        else:
            scores = self.classifier.decision_function(rows)
            seen = softmax(scores if scores.ndim == 2 else np.column_stack([0 * scores, scores]))
        probabilities = np.zeros((len(seen), self.label_count))
        probabilities[:, self.classifier.classes_] = seen
        return probabilities


@dataclass
class _OneForEachLabel(Model):
    models: dict[int, EstimatorModel]
    constants: Ints  # for the other labels, which all examples had or all lacked
    never_empty: bool  # every example had a label

    def probabilities(self, inputs: Inputs) -> Floats:
        rows, probabilities = inputs.rows, np.tile(1.0 * self.constants, (len(inputs), 1))
        for label, model in self.models.items():
            probabilities[:, label] = model.of_rows(rows)[:, 1]
        return probabilities

    def predict(self, inputs: Inputs) -> Ints:
        """From few examples no label may be likelier than not, though one must hold."""
        probabilities = self.probabilities(inputs)
        predicted = inputs.task.decide(probabilities)
        if self.never_empty:
            predicted[np.arange(len(inputs)), probabilities.argmax(axis=1)] = 1
        return predicted
