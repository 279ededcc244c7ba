"""The network behind `learner=mlp`."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.learners.classifiers import Mlp
from alsweep.learners.dropout import dropped
from alsweep.learners.tensors import dropout, seeded, to_device
from alsweep.utils.arrays import Floats, Matrix, is_sparse
from alsweep.utils.streams import draw_seed


class MlpTrainer:
    def __init__(self, learner: Mlp, dim: int, training: Training) -> None:
        self.rate, self.rng = learner.dropout, training.rng
        self.device = torch.device(training.device)
        with seeded(self.rng):
            layers = nn.Linear(dim, learner.hidden), nn.Linear(learner.hidden, training.label_count)
        # Stored as (inputs, outputs), which is how a sparse matrix multiplies them.
        weights = [tensor for layer in layers for tensor in (layer.weight.T, layer.bias)]
        self.weights = [w.detach().contiguous().to(self.device).requires_grad_() for w in weights]
        self.optimizer = torch.optim.Adam(self.weights, lr=learner.lr, fused=True)

    def step(self, batch: Examples) -> None:
        inner, inner_bias, outer, outer_bias = self.weights
        hidden = torch.relu(self._times(batch.inputs.rows, inner) + inner_bias)
        scores = dropout(hidden, self.rate, self.rng) @ outer + outer_bias
        gold = to_device(batch.labels, self.device)
        if batch.inputs.task.one_label:
            nn.functional.cross_entropy(scores, gold).backward()
        else:
            nn.functional.binary_cross_entropy_with_logits(scores, gold.float()).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def snapshot(self) -> Model:
        return MlpModel([w.detach().cpu().numpy().copy() for w in self.weights], self.rate)

    def _times(self, rows: Matrix, weight: Tensor) -> Tensor:
        if not is_sparse(rows):
            return to_device(rows, self.device) @ weight
        columns, starts, values = (
            to_device(part, self.device) for part in (rows.indices, rows.indptr[:-1], rows.data)
        )
        return nn.functional.embedding_bag(
            columns.long(), weight, starts.long(), mode="sum", per_sample_weights=values
        )


@dataclass
class MlpModel(Model):
    weights: list[Floats]
    dropout: float

    def features(self, inputs: Inputs) -> Floats:
        return np.maximum(inputs.rows @ self.weights[0] + self.weights[1], 0)

    def embed(self, inputs: Inputs) -> Floats:
        return self.features(inputs)

    def probabilities(self, inputs: Inputs) -> Floats:
        return inputs.task.probabilities(self._scores(self.features(inputs)))

    def sample(self, inputs: Inputs, rng: Generator) -> Floats:
        hidden = dropped(self.features(inputs), self.dropout, draw_seed(rng))
        return inputs.task.probabilities(self._scores(hidden))

    def _scores(self, hidden: Floats) -> Floats:
        return hidden @ self.weights[2] + self.weights[3]
