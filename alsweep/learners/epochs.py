"""Training in epochs, with the argument-mining paper's early stopping."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol

from alsweep.config.fields import Count, Positive, Rate, Whole
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need


class Trainer(Protocol):
    def step(self, batch: Examples) -> None:
        """One update of the weights."""

    def snapshot(self) -> Model:
        """The model as it is now; later steps do not change it."""


@dataclass(frozen=True)
class EpochLearner(ABC):
    """Keeps the weights of the best dev epoch. Without a dev set it runs `max_epochs`."""

    uses: ClassVar[tuple[Need, ...]] = (Need.DEV, Need.GPU)

    lr: Positive = 0.001
    batch_size: Count = 64
    dropout: Rate = 0.3
    max_epochs: Count = 100
    min_epochs: Whole = 10
    patience: Whole = 10

    @property
    def provides(self) -> tuple[Need, ...]:
        return (Need.DROPOUT,) if self.dropout else ()

    @abstractmethod
    def trainer(self, dim: int, training: Training) -> Trainer: ...

    def fit(self, train: Examples, training: Training) -> Model:
        trainer = self.trainer(train.inputs.dim, training)
        best, best_f1, best_epoch = None, -1.0, 0
        for epoch in range(1, self.max_epochs + 1):
            self.run_epoch(trainer, train, training)
            if training.dev is None:
                continue
            model = trainer.snapshot()
            f1 = training.scorer.scores(training.dev, model.predict(training.dev.inputs))["f1"]
            if f1 > best_f1:
                best, best_f1, best_epoch = model, f1, epoch
            if epoch >= self.min_epochs and epoch - best_epoch >= self.patience:
                break
        best = best or trainer.snapshot()
        best.epochs = epoch
        return best

    def run_epoch(self, trainer: Trainer, train: Examples, training: Training) -> None:
        order = training.rng.permutation(len(train))
        for start in range(0, len(train), self.batch_size):
            trainer.step(train.subset(order[start : start + self.batch_size]))
