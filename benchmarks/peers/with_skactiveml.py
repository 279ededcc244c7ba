"""scikit-activeml's own classifier and strategy, with the settings of its README."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from skactiveml import pool as strategies
from skactiveml.classifier import SkorchClassifier
from skorch.callbacks import LRScheduler
from torch import Tensor, nn

from alsweep import Allowance, Examples, Inputs, Model, Pool, Query, Training
from alsweep.utils.arrays import Floats

HIDDEN, EPOCHS, UNLABELLED = 128, 100, -1


@dataclass(frozen=True)
class Perceptron:
    def fit(self, train: Examples, training: Training) -> Model:
        classifier = _untrained(train.inputs.dim, training.label_count, training.rng)
        return Fitted(classifier.fit(train.inputs.rows, train.labels))


@dataclass
class Fitted(Model):
    classifier: SkorchClassifier

    def probabilities(self, inputs: Inputs) -> Floats:
        return self.classifier.predict_proba(inputs.rows)


@dataclass(frozen=True)
class Badge:
    """The first batch is chosen with an untrained network, as in the README."""

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        if isinstance(pool.model, Fitted):
            classifier = pool.model.classifier
        else:
            classifier = _untrained(pool.inputs.dim, len(pool.scorer.labels), rng)
        badge = strategies.Badge(
            clf_embedding_flag_name={"extra_outputs": "hidden"},
            missing_label=UNLABELLED,
            random_state=int(rng.integers(2**31)),
        )
        labels, count = np.full(len(pool), UNLABELLED), len(allowance.fill(pool.ids))
        chosen = badge.query(pool.vectors, labels, classifier, fit_clf=False, batch_size=count)
        return allowance.fill(pool.ids[chosen])


class _Network(nn.Module):
    def __init__(self, dim: int, labels: int) -> None:
        super().__init__()
        self.inner, self.outer = nn.Linear(dim, HIDDEN), nn.Linear(HIDDEN, labels)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.inner(rows)
        return self.outer(hidden.relu()), hidden


def _untrained(dim: int, labels: int, rng: Generator) -> SkorchClassifier:
    torch.manual_seed(rng.integers(2**31))
    cosine = LRScheduler(torch.optim.lr_scheduler.CosineAnnealingLR, T_max=EPOCHS)
    return SkorchClassifier(
        _Network,
        nn.CrossEntropyLoss,
        forward_outputs={"proba": (0, nn.Softmax(dim=-1)), "hidden": (1, None)},
        neural_net_param_dict={
            "module__dim": dim,
            "module__labels": labels,
            "optimizer": torch.optim.RAdam,
            "lr": 0.01,
            "callbacks": [cosine],
            "max_epochs": EPOCHS,
            "batch_size": 16,
            "iterator_train__shuffle": True,
            "train_split": False,
            "verbose": 0,
        },
        classes=np.arange(labels),
        missing_label=UNLABELLED,
    ).initialize()
