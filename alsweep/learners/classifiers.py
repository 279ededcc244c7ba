"""Learners for documents."""

from dataclasses import dataclass
from typing import ClassVar

from alsweep.config.settings import Count, Positive
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.learners.epochs import EpochLearner, Trainer
from alsweep.learners.estimator import Estimator
from alsweep.utils.arrays import is_sparse


@dataclass(frozen=True)
class Logreg:
    """scikit-learn's logistic regression, with an L2 penalty."""

    tasks: ClassVar = DOCUMENT_TASKS

    C: Positive = 10.0
    balanced: bool = False
    max_iter: Count = 1000

    def fit(self, train: Examples, training: Training) -> Model:
        is_binary = train.inputs.task.one_label and training.label_count == 2
        if is_binary and not self.balanced and is_sparse(rows := train.inputs.rows):
            from alsweep.learners.logistic import fit_binary

            return fit_binary(rows, train.labels, self.C, self.max_iter)
        from sklearn.linear_model import LogisticRegression

        weights = "balanced" if self.balanced else None
        estimator = LogisticRegression(C=self.C, class_weight=weights, max_iter=self.max_iter)
        return Estimator(estimator).fit(train, training)


@dataclass(frozen=True)
class Mlp(EpochLearner):
    """One hidden layer with ReLU and dropout."""

    tasks: ClassVar = DOCUMENT_TASKS

    hidden: Count = 128

    def trainer(self, dim: int, training: Training) -> Trainer:
        from alsweep.learners.mlp import MlpTrainer

        return MlpTrainer(self, dim, training)
