"""The fit of `learner=setfit`."""

import numpy as np
import torch
from numpy.random import Generator
from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss
from torch import Tensor

from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.learners.classifiers import Logreg
from alsweep.learners.tuning.descent import apart, batches_of, descend, in_passes, pretrained
from alsweep.learners.tuning.model import TunedModel, read_by
from alsweep.learners.tuning.options import SetFit
from alsweep.learners.tuning.readers import SentenceReader
from alsweep.utils.arrays import Floats, Ints


def fit_on_pairs(learner: SetFit, train: Examples, training: Training) -> Model:
    task, rng = train.inputs.task, training.rng
    reader = pretrained(SentenceReader, learner, task, training)
    windows = reader.windows(train.inputs.texts)
    truth = task.indicators(train.labels, training.label_count)
    truth = np.column_stack([truth, ~truth.any(axis=1)])  # having no label is something to share
    truth = truth[[window.rows[0] for window in windows]]

    steps = learner.steps(len(windows))
    pairs = alike_pairs(truth, steps * learner.batch_size, rng)
    lengths = np.array([len(window.pieces) for window in windows])
    measure = CosineSimilarityLoss(reader.network)

    def loss(some_pairs: Ints) -> Tensor:
        chosen = some_pairs.ravel()
        batch, _ = apart([windows[number] for number in chosen])
        return contrast(measure, reader.pooled(batch)[1], truth[chosen])

    batches = batches_of(pairs, lengths, learner.batch_size, rng)
    descend(learner, reader, [], map(loss, batches), steps, rng)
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


def contrast(measure: CosineSimilarityLoss, vectors: Tensor, truth: Floats) -> Tensor:
    """Over every pair in the batch, since a pair costs nothing once its texts are read.

    A pair's cosine should be that of its labels. Alike pairs count as much in all as unlike ones.
    """
    labels = truth / np.linalg.norm(truth, axis=1, keepdims=True)
    pairs = np.stack(np.triu_indices(len(labels), 1))
    likeness = (labels @ labels.T)[*pairs]

    def of(chosen: Ints) -> Tensor:
        sides = torch.from_numpy(pairs[:, chosen]).to(vectors.device)
        wanted = torch.from_numpy(likeness[chosen]).to(vectors.device)
        return measure.compute_loss_from_embeddings(
            [vectors.index_select(0, side) for side in sides], wanted
        )

    kinds = map(np.flatnonzero, (likeness > 0, likeness == 0))
    return torch.stack([of(kind) for kind in kinds if len(kind)]).mean()
