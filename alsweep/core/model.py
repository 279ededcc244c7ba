"""What a learner and its fitted model are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.random import Generator

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.scoring import Scorer
from alsweep.utils.arrays import Floats, Ints, Matrix
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class Training:
    """What a fit may use besides its examples."""

    dev: Examples | None
    scorer: Scorer
    rng: Generator
    hardware: Hardware = field(default_factory=Hardware)
    pool: Inputs | None = None  # all of it, without labels
    label_names: Sequence[str] = ()  # each label in plain words
    name_vectors: Callable[[], Matrix] | None = None  # those names, encoded as documents

    @property
    def device(self) -> str:
        return self.hardware.device

    @property
    def label_count(self) -> int:
        return len(self.scorer.labels)


class Model(ABC):
    """Only `probabilities` is required. The defaults suit a model that labels positions singly."""

    epochs: int | None = None

    @abstractmethod
    def probabilities(self, inputs: Inputs) -> Floats:
        """A row for each position, and a column for each label of the corpus."""

    def predict(self, inputs: Inputs) -> Ints:
        return inputs.task.decide(self.probabilities(inputs))

    def marginals(self, inputs: Inputs) -> Floats:
        """Each position's label probabilities under the whole sequence model, as in a CRF."""
        return self.probabilities(inputs)

    def best_log_probability(self, inputs: Inputs) -> Floats:
        """For each item, the log-probability of its likeliest labelling."""
        likeliest = inputs.task.choices(self.probabilities(inputs)).max(axis=-1)
        return np.add.reduceat(np.log(likeliest).sum(axis=-1), inputs.bounds[:-1])

    def sample(self, inputs: Inputs, rng: Generator) -> Floats:
        """`probabilities` with dropout left on."""
        return self.probabilities(inputs)

    def features(self, inputs: Inputs) -> Matrix:
        """For each position, what the output layer reads."""
        return inputs.rows

    def embed(self, inputs: Inputs) -> Matrix:
        """For each item, the model's own vector."""
        return inputs.vectors

    def left_out(self) -> tuple[Ints, Floats] | None:
        """For each training example, in the order given to `fit`, the label ids and probabilities
        from a fit without it. None if that would need refits, or if the model was loaded."""
        return None


def sureness(model: Model, inputs: Inputs, labels: Ints) -> Floats:
    """For each position, the model's probability of the least likely decision in these labels."""
    task, marginals = inputs.task, model.marginals(inputs)
    chosen = task.choices(task.indicators(labels, marginals.shape[1]))
    return (task.choices(marginals) * chosen).sum(axis=-1).min(axis=-1)


def item_sureness(model: Model, inputs: Inputs, labels: Ints) -> Floats:
    """The same for each item, at its least sure position."""
    return np.minimum.reduceat(sureness(model, inputs, labels), inputs.bounds[:-1]).astype(float)


class Learner(Protocol):
    def fit(self, train: Examples, training: Training) -> Model:
        """Train from scratch. `train` has at least two different labels."""


@dataclass
class LabelFrequencies(Model):
    """Stands in while the answers hold fewer than two different labels."""

    shares: Floats

    @classmethod
    def of(cls, train: Examples, label_count: int) -> "LabelFrequencies":
        return cls(train.inputs.task.frequencies(train.labels, label_count))

    def probabilities(self, inputs: Inputs) -> Floats:
        return np.tile(self.shares, (inputs.bounds[-1], 1))
