"""Learners for documents."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from alsweep.config.settings import Count, Positive
from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.tasks import CLASSIFICATION
from alsweep.learners.epochs import EpochLearner, Trainer
from alsweep.utils.arrays import Floats, Ints, softmax
from alsweep.utils.errors import InputError
from alsweep.utils.streams import draw_seed


@dataclass(frozen=True)
class Logreg:
    """scikit-learn's logistic regression, with an L2 penalty."""

    tasks: ClassVar = (CLASSIFICATION,)

    C: Positive = 10.0
    balanced: bool = False
    max_iter: Count = 1000

    def fit(self, train: Examples, training: Training) -> Model:
        from sklearn.linear_model import LogisticRegression

        weights = "balanced" if self.balanced else None
        estimator = LogisticRegression(C=self.C, class_weight=weights, max_iter=self.max_iter)
        return Estimator(estimator).fit(train, training)


@dataclass(frozen=True)
class Mlp(EpochLearner):
    """One hidden layer with ReLU and dropout."""

    tasks: ClassVar = (CLASSIFICATION,)

    hidden: Count = 128

    def trainer(self, dim: int, training: Training) -> Trainer:
        from alsweep.learners.mlp import MlpTrainer

        return MlpTrainer(self, dim, training)


@dataclass(frozen=True)
class Estimator(Checked):
    """Any scikit-learn classifier as a learner. In tagging it labels each word by itself."""

    classifier: Any

    @cached_property
    def needs(self) -> tuple[Need, ...]:
        return () if _takes_sparse_rows(self.classifier) else (Need.DENSE,)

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
        return EstimatorModel(classifier.fit(train.inputs.rows, train.labels), training.label_count)


def _takes_sparse_rows(classifier: Any) -> bool:
    """By trying: scikit-learn's tags say no for many pipelines and users' classes that do."""
    from scipy.sparse import csr_array
    from sklearn.base import clone

    try:
        with warnings.catch_warnings(action="ignore"):
            clone(classifier).fit(csr_array(np.eye(10)), np.arange(10) % 2)
    except Exception as error:  # any other complaint may be about these made-up rows
        return "dense data is required" not in str(error)
    return True


@dataclass
class EstimatorModel(Model):
    classifier: Any
    label_count: int

    def predict(self, inputs: Inputs) -> Ints:
        return self.classifier.predict(inputs.rows)

    def probabilities(self, inputs: Inputs) -> Floats:
        """A label that training never showed keeps its column, at zero."""
        if hasattr(self.classifier, "predict_proba"):
            seen = self.classifier.predict_proba(inputs.rows)
        else:
            scores = self.classifier.decision_function(inputs.rows)
            seen = softmax(scores if scores.ndim == 2 else np.column_stack([0 * scores, scores]))
        probabilities = np.zeros((len(seen), self.label_count))
        probabilities[:, self.classifier.classes_] = seen
        return probabilities
