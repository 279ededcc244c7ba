"""`setfit`: a sentence encoder trained on pairs of texts, and then a logistic regression."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count, Positive, Whole
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.sentence import load_sentence_model
from alsweep.learners.classifiers import Logreg
from alsweep.learners.tuning.fitting import Tuning, batches_of, in_passes, renumbered
from alsweep.utils.arrays import Floats, Ints

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class SetFit(Tuning):
    """Tunstall et al. 2022: texts with the same label are drawn together, then a head is fitted."""

    tasks: ClassVar = DOCUMENT_TASKS

    epochs: Positive = 1.0
    min_steps: Whole = 60
    max_steps: Count | None = 500

    def network(self, checkpoint: Checkpoint) -> Any:
        return load_sentence_model(checkpoint, "cpu")

    def fit(self, train: Examples, training: Training) -> Model:
        from alsweep.learners.tuning.readers import SentenceReader
        from alsweep.learners.tuning.tuned_model import TunedModel, read_by

        task, rng = train.inputs.task, training.rng
        reader = self._pretrained(SentenceReader, task, training)
        windows = reader.windows(train.inputs.texts)
        truth = task.indicators(train.labels, training.label_count)
        truth = np.column_stack(
            [truth, ~truth.any(axis=1)]
        )  # having no label is something to share
        truth = truth[[window.rows[0] for window in windows]]

        steps = self.steps(len(windows))
        pairs = alike_pairs(truth, steps * self.batch_size, rng)
        lengths = np.array([len(window.pieces) for window in windows])

        def loss(some_pairs: Ints) -> "Tensor":
            chosen = some_pairs.ravel()
            batch, _ = renumbered([windows[number] for number in chosen])
            return contrastive_loss(reader.pooled(batch)[1], truth[chosen])

        batches = batches_of(pairs, lengths, self.batch_size, rng)
        self._optimize(reader, [], map(loss, batches), steps, rng)
        head = Logreg().fit(Examples(read_by(reader, train.inputs), train.labels), training)
        return TunedModel(reader, head)


def alike_pairs(truth: Floats, count: int, rng: Generator) -> Ints:
    """Each example in turn, with another that shares a label; or itself, if it is the only one."""
    having = [np.flatnonzero(column) for column in truth.T]

    def partner(example: int) -> int:
        alike = having[rng.choice(np.flatnonzero(truth[example]))]
        onward = rng.integers(1, max(2, len(alike)))
        return alike[(np.searchsorted(alike, example) + onward) % len(alike)]

    return np.array([(first, partner(first)) for first in in_passes(len(truth), count, rng)])


def contrastive_loss(vectors: "Tensor", truth: Floats) -> "Tensor":
    """Over every pair in the batch, since a pair costs nothing once its texts are read.

    A pair's cosine should be that of its labels. Alike pairs count as much in all as unlike ones.
    """
    import torch
    from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss

    measure = CosineSimilarityLoss(None)  # it needs no model when it is given the vectors
    labels = truth / np.linalg.norm(truth, axis=1, keepdims=True)
    pairs = np.stack(np.triu_indices(len(labels), 1))
    likeness = (labels @ labels.T)[*pairs]

    def of(chosen: Ints) -> "Tensor":
        sides = torch.from_numpy(pairs[:, chosen]).to(vectors.device)
        wanted = torch.from_numpy(likeness[chosen]).to(vectors.device)
        return measure.compute_loss_from_embeddings(
            [vectors.index_select(0, side) for side in sides], wanted
        )

    kinds = map(np.flatnonzero, (likeness > 0, likeness == 0))
    return torch.stack([of(kind) for kind in kinds if len(kind)]).mean()
