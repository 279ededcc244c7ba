"""The two learners' settings, and what they tell a run before it starts."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from annotated_types import Ge

from alsweep.config.settings import Count, NameOrFolder, Positive, Rate, Whole
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS, TASKS
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.one_model import OneModel
from alsweep.encodings.pieces import Splitter


@dataclass(frozen=True)
class Tuning(OneModel):
    """Every fit starts from the pretrained weights and takes a set number of steps."""

    needs: ClassVar = (Need.TEXT,)
    texts_per_example: ClassVar[int] = 1
    if_illegible: ClassVar = "Set learner.model to a model for this language."

    model: NameOrFolder = "sentence-transformers/all-MiniLM-L6-v2"
    lr: Positive | None = None
    batch_size: Count = 16
    epochs: Positive = 3.0
    min_steps: Whole = 120
    max_steps: Count | None = None
    dropout: Rate = 0.1
    window: Annotated[int, Ge(16)] = 128
    with_topic: bool = True

    @property
    def uses(self) -> tuple[Need, ...]:
        return (Need.PRECISION, Need.TOPIC) if self.with_topic else (Need.PRECISION,)

    @property
    def provides(self) -> tuple[Need, ...]:
        return (Need.DROPOUT,) if self.dropout else ()

    def download(self) -> None:
        Splitter.of(self.checkpoint(), "word")
        self.network(self.checkpoint())

    def steps(self, examples: float) -> int:
        steps = max(self.min_steps, math.ceil(self.epochs * examples / self.batch_size))
        return min(steps, self.max_steps or steps)

    def peak_lr(self, width: int) -> float:
        """By default 1e-4 for MiniLM, 3.5e-5 for a base model and 2.3e-5 for a large one."""
        return self.lr or 1e-4 * (384 / width) ** 1.5

    @abstractmethod
    def network(self, checkpoint: Checkpoint) -> Any:
        """A torch module with the pretrained weights."""

    @abstractmethod
    def fit(self, train: Examples, training: Training) -> Model: ...


@dataclass(frozen=True)
class Finetune(Tuning):
    """The transformer and a linear head, trained together."""

    tasks: ClassVar = tuple(TASKS.values())

    @property
    def provides(self) -> tuple[Need, ...]:
        return (*super().provides, Need.PARTIAL)

    def network(self, checkpoint: Checkpoint) -> Any:
        from alsweep.encodings.networks import load_model

        return load_model(checkpoint)

    def fit(self, train: Examples, training: Training) -> Model:
        from alsweep.learners.tuning.finetune import fit_with_head

        return fit_with_head(self, train, training)


@dataclass(frozen=True)
class SetFit(Tuning):
    """Tunstall et al. 2022: texts with the same label are drawn together, then a head is fitted."""

    tasks: ClassVar = DOCUMENT_TASKS
    texts_per_example: ClassVar = 2

    epochs: Positive = 1.0
    min_steps: Whole = 60
    max_steps: Count | None = 500

    def network(self, checkpoint: Checkpoint) -> Any:
        from sentence_transformers import SentenceTransformer

        return checkpoint.fetch(SentenceTransformer, device="cpu")

    def fit(self, train: Examples, training: Training) -> Model:
        from alsweep.learners.tuning.setfit import fit_on_pairs

        return fit_on_pairs(self, train, training)
