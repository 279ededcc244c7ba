"""The two plain learners for documents: `logreg` and `mlp`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count, Positive
from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.learners.epochs import EpochLearner, Trainer
from alsweep.learners.estimator import Estimator
from alsweep.utils.arrays import Floats, Matrix, is_sparse
from alsweep.utils.streams import draw_seed

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Logreg:
    """scikit-learn's logistic regression, with an L2 penalty."""

    tasks: ClassVar = DOCUMENT_TASKS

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
    """A network with one hidden layer, ReLU and dropout, trained by Adam."""

    tasks: ClassVar = DOCUMENT_TASKS

    hidden: Count = 128

    def trainer(self, dim: int, training: Training) -> Trainer:
        return MlpTrainer(self, dim, training)


class MlpTrainer:
    def __init__(self, learner: Mlp, dim: int, training: Training) -> None:
        import torch
        from torch import nn

        from alsweep.learners.tensors import seeded

        self.rate, self.rng = learner.dropout, training.rng
        self.device = torch.device(training.device)
        with seeded(self.rng):
            layers = nn.Linear(dim, learner.hidden), nn.Linear(learner.hidden, training.label_count)
        # Stored as (inputs, outputs), which is how a sparse matrix multiplies them.
        weights = [tensor for layer in layers for tensor in (layer.weight.T, layer.bias)]
        self.weights = [w.detach().contiguous().to(self.device).requires_grad_() for w in weights]
        self.optimizer = torch.optim.Adam(self.weights, lr=learner.lr, fused=True)

    def step(self, batch: Examples) -> None:
        from torch.nn import functional

        from alsweep.learners.tensors import dropout, to_device

        inner, inner_bias, outer, outer_bias = self.weights
        hidden = functional.relu(self._times(batch.inputs.rows, inner) + inner_bias)
        scores = dropout(hidden, self.rate, self.rng) @ outer + outer_bias
        gold = to_device(batch.labels, self.device)
        if batch.inputs.task.one_label:
            functional.cross_entropy(scores, gold).backward()
        else:
            functional.binary_cross_entropy_with_logits(scores, gold.float()).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def snapshot(self) -> Model:
        return MlpModel([w.detach().cpu().numpy().copy() for w in self.weights], self.rate)

    def _times(self, rows: Matrix, weight: "Tensor") -> "Tensor":
        from torch.nn.functional import embedding_bag

        from alsweep.learners.tensors import to_device

        if not is_sparse(rows):
            return to_device(rows, self.device) @ weight
        columns, starts, values = (
            to_device(part, self.device) for part in (rows.indices, rows.indptr[:-1], rows.data)
        )
        return embedding_bag(
            columns.long(), weight, starts.long(), mode="sum", per_sample_weights=values
        )


@dataclass
class MlpModel(Model):
    weights: list[Floats]  # (dim, hidden) and its bias, then (hidden, labels) and its bias
    dropout: float

    def features(self, inputs: Inputs) -> Floats:
        return np.maximum(inputs.rows @ self.weights[0] + self.weights[1], 0)

    def embed(self, inputs: Inputs) -> Floats:
        return self.features(inputs)

    def probabilities(self, inputs: Inputs) -> Floats:
        return inputs.task.probabilities(self._scores(self.features(inputs)))

    def sample(self, inputs: Inputs, rng: Generator) -> Floats:
        from alsweep.learners.dropout import dropped

        hidden = dropped(self.features(inputs), self.dropout, draw_seed(rng))
        return inputs.task.probabilities(self._scores(hidden))

    def _scores(self, hidden: Floats) -> Floats:
        return hidden @ self.weights[2] + self.weights[3]
