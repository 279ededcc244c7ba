"""The steps of a fit: which examples each takes, and how far it goes."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from alsweep.core.model import Training
from alsweep.core.tasks import Task
from alsweep.encodings.pieces import Splitter, Window
from alsweep.learners.tensors import seeded
from alsweep.learners.tuning.options import Tuning
from alsweep.learners.tuning.readers import Reader
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError
from alsweep.utils.progress import progress

WARM_UP = 0.1  # of the steps
WEIGHT_DECAY = 0.01
HEAD_LR_BY_WIDTH = 0.384  # 1e-3 for MiniLM: a step then moves the scores alike in any model
BATCHES_SORTED_TOGETHER = 8


def pretrained(kind: type[Reader], learner: Tuning, task: Task, training: Training) -> Reader:
    checkpoint = learner.checkpoint(training.hardware)
    splitter = Splitter.of(checkpoint, "word" if task.labels_words else "pieces")
    with seeded(training.rng):  # weights that the checkpoint lacks are drawn
        network = learner.network(checkpoint)
    reading = learner.window, learner.with_topic, learner.dropout
    return kind(network, splitter, *reading, training.hardware)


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


def apart(windows: Sequence[Window]) -> tuple[list[Window], Ints]:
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


def descend(
    learner: Tuning,
    reader: Reader,
    head: Sequence[Tensor],
    losses: Iterable[Tensor],
    steps: int,
    rng: Generator,
) -> None:
    """AdamW, with a rate that rises and then falls to nothing, as Mosbach et al. 2021 advise."""
    # The pieces' own vectors are half of a small model, and a few labels reach few of them.
    reader.transformer.get_input_embeddings().requires_grad_(False)
    body = [weights for weights in reader.network.parameters() if weights.requires_grad]
    lr = learner.peak_lr(width := reader.transformer.config.hidden_size)
    groups = [{"params": body, "lr": lr}, {"params": head, "lr": HEAD_LR_BY_WIDTH / width}]
    optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
    rising = max(1, round(WARM_UP * steps))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / rising, (steps - step) / (steps - rising + 1))
    )
    with reader.running(rng):
        for loss in progress(f"Training {learner.model}", losses, total=steps):
            loss.backward()
            torch.nn.utils.clip_grad_norm_([*body, *head], 1.0, foreach=True)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    if not all(weights.isfinite().all() for weights in body):
        raise InputError(f"Training diverged at the rate {lr:g}. Lower learner.lr.")
