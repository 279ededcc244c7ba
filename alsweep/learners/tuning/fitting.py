"""What `finetune` and `setfit` share: their settings, their batches and their optimiser."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge
from numpy.random import Generator

from alsweep.config.fields import Count, NameOrFolder, Positive, Rate, Whole
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.tasks import Task
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.one_model import OneModel
from alsweep.encodings.pieces import Splitter, Window
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError
from alsweep.utils.progress_bar import progress

if TYPE_CHECKING:
    from torch import Tensor

    from alsweep.learners.tuning.readers import Reader

WARM_UP = 0.1  # of the steps
WEIGHT_DECAY = 0.01
HEAD_LR_BY_WIDTH = 0.384  # 1e-3 for MiniLM: a step then moves the scores alike in any model
BATCHES_SORTED_TOGETHER = 8


@dataclass(frozen=True)
class Tuning(OneModel):
    """Every fit starts from the pretrained weights and takes a set number of steps."""

    needs: ClassVar = (Need.TEXT,)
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
        return (Need.GPU, Need.PRECISION, *[Need.TOPIC] * self.with_topic)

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

    def _pretrained(self, kind: "type[Reader]", task: Task, training: Training) -> "Reader":
        from alsweep.learners.tensors import seeded

        checkpoint = self.checkpoint(training.hardware)
        splitter = Splitter.of(checkpoint, "word" if task.labels_words else "pieces")
        with seeded(training.rng):  # weights that the checkpoint lacks are drawn
            network = self.network(checkpoint)
        reading = self.window, self.with_topic, self.dropout
        return kind(network, splitter, *reading, training.hardware)

    def _optimize(
        self,
        reader: "Reader",
        head: "Sequence[Tensor]",
        losses: "Iterable[Tensor]",
        steps: int,
        rng: Generator,
    ) -> None:
        """AdamW, with a rate that rises and then falls to zero, as Mosbach et al. 2021 advise."""
        import torch

        # The embeddings are half of a small model's weights, and few labels reach few of them.
        reader.transformer.get_input_embeddings().requires_grad_(False)
        body = [weights for weights in reader.network.parameters() if weights.requires_grad]
        lr = self.peak_lr(width := reader.transformer.config.hidden_size)
        groups = [{"params": body, "lr": lr}, {"params": head, "lr": HEAD_LR_BY_WIDTH / width}]
        optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
        rising = max(1, round(WARM_UP * steps))
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / rising, (steps - step) / (steps - rising + 1))
        )
        with reader.running(rng):
            for loss in progress(f"Training {self.model}", losses, total=steps):
                loss.backward()
                torch.nn.utils.clip_grad_norm_([*body, *head], 1.0, foreach=True)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        if not all(weights.isfinite().all() for weights in body):
            raise InputError(f"Training diverged at the rate {lr:g}. Lower learner.lr.")


def in_passes(count: int, wanted: int, rng: Generator) -> Ints:
    """`wanted` numbers below `count`. None comes again before all the others have come."""
    return np.concatenate([rng.permutation(count) for _ in range(0, wanted, count)])[:wanted]


def batches_of(drawn: Ints, lengths: Ints, size: int, rng: Generator) -> Iterator[Ints]:
    """The drawn examples or pairs, roughly in order. Like lengths go together, to save padding."""
    longest = lengths[drawn].reshape(len(drawn), -1).max(axis=1)
    # Sorting more than one pass at once would fill a batch with copies of a few examples.
    stretch = size * min(max(1, len(lengths) // size), BATCHES_SORTED_TOGETHER)
    for start in range(0, len(drawn), stretch):
        by_length = start + np.argsort(longest[start : start + stretch], kind="stable")
        yield from drawn[rng.permutation(by_length.reshape(-1, size))]


def renumbered(windows: Sequence[Window]) -> tuple[list[Window], Ints]:
    """The windows with rows of their own, numbered from 0, and the position that each row is of.

    In training, each window of a long text is an example by itself.
    """
    own, positions, count = [], [], 0
    for window in windows:
        kept = window.weights > 0
        held, row_of = np.unique(window.rows[kept], return_inverse=True)
        rows, weights = np.zeros_like(window.rows), np.zeros_like(window.weights)
        rows[kept] = count + row_of
        weights[kept] = window.weights[kept] / np.bincount(row_of, window.weights[kept])[row_of]
        own.append(Window(window.pieces, rows, weights))
        positions.append(held)
        count += len(held)
    return own, np.concatenate(positions)
