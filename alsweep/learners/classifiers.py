"""Learners for documents."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from alsweep.config.settings import Count, Positive
from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.tasks import CLASSIFICATION
from alsweep.learners.epochs import EpochLearner, Trainer
from alsweep.utils.arrays import Floats, Ints, softmax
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
class Estimator:
    """Any scikit-learn classifier as a learner. In tagging it labels each word by itself."""

    classifier: Any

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
