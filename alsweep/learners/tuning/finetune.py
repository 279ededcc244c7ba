"""The fit of `learner=finetune`."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.tasks import UNKNOWN
from alsweep.learners.tuning.descent import apart, batches_of, descend, in_passes, pretrained
from alsweep.learners.tuning.model import TunedModel
from alsweep.learners.tuning.options import Finetune
from alsweep.learners.tuning.readers import PieceReader
from alsweep.utils.arrays import Floats, Ints


@dataclass
class LinearHead(Model):
    weight: Floats
    bias: Floats
    never_empty: bool  # a document takes several labels, and every example had some

    def probabilities(self, inputs: Inputs) -> Floats:
        return inputs.task.probabilities((inputs.rows @ self.weight + self.bias).astype(float))

    def predict(self, inputs: Inputs) -> Ints:
        probabilities = self.probabilities(inputs)
        predicted = inputs.task.decide(probabilities)
        if self.never_empty:
            predicted[np.arange(len(inputs)), probabilities.argmax(axis=1)] = 1
        return predicted


def fit_with_head(learner: Finetune, train: Examples, training: Training) -> Model:
    task, rng, device = train.inputs.task, training.rng, training.device
    reader = pretrained(PieceReader, learner, task, training)
    # A word whose tag is unknown gets a row of zeros in `truth`, and so adds nothing to the loss.
    known = (train.labels != UNKNOWN).reshape(len(train.labels), -1).all(axis=1)
    windows = [
        window
        for window in reader.windows(train.inputs.texts)
        if known[window.rows[window.weights > 0]].any()
    ]
    steps = learner.steps(len(windows))
    drawn = in_passes(len(windows), steps * learner.batch_size, rng)
    lengths = np.array([len(window.pieces) for window in windows])
    truth = task.indicators(train.labels, training.label_count).astype(np.float32)

    # The head starts as the labels' frequencies, so that no noise reaches the pretrained weights.
    shares = task.frequencies(train.labels, training.label_count)
    log_odds = np.log(shares if task.one_label else shares / (1 - shares))
    bias = torch.tensor(log_odds, dtype=torch.float32, device=device, requires_grad=True)
    width = reader.transformer.config.hidden_size
    weight = torch.zeros(width, len(bias), device=device, requires_grad=True)

    measure = (
        functional.cross_entropy if task.one_label else functional.binary_cross_entropy_with_logits
    )
    # Not the batch's own mean, in which a word of a short sentence would count for more.
    usual_positions = learner.batch_size * max(1, int(known.sum()) / len(windows))

    def loss(chosen: Ints) -> Tensor:
        batch, positions = apart([windows[number] for number in chosen])
        scores = reader.for_head(reader.pooled(batch)[1]) @ weight + bias
        wanted = torch.from_numpy(truth[positions]).to(device)
        return measure(scores, wanted, reduction="sum") / usual_positions

    batches = batches_of(drawn, lengths, learner.batch_size, rng)
    descend(learner, reader, [weight, bias], map(loss, batches), steps, rng)
    never_empty = not task.one_label and bool(truth.any(axis=1).all())
    head = LinearHead(weight.numpy(force=True), bias.numpy(force=True), never_empty)
    return TunedModel(reader, head)
