"""`finetune`: a pretrained transformer, trained with a linear head."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.tasks import TASKS, UNKNOWN
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.learners.tuning.fitting import Tuning, batches_of, in_passes, renumbered
from alsweep.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class Finetune(Tuning):
    """The transformer and a linear head, trained together by cross-entropy (Devlin et al. 2019).

    The head reads the mean of a word's or a document's pieces in the last layer.
    """

    tasks: ClassVar = tuple(TASKS.values())

    @property
    def provides(self) -> tuple[Need, ...]:
        return (*super().provides, Need.PARTIAL)

    def network(self, checkpoint: Checkpoint) -> Any:
        from alsweep.encodings.networks import load_model

        return load_model(checkpoint)

    def fit(self, train: Examples, training: Training) -> Model:
        import torch
        from torch.nn import functional

        from alsweep.learners.tuning.readers import PieceReader
        from alsweep.learners.tuning.tuned_model import TunedModel

        task, rng, device = train.inputs.task, training.rng, training.device
        reader = self._pretrained(PieceReader, task, training)
        # A word whose tag is unknown has a row of zeros in `truth`, and so has no loss.
        known = (train.labels != UNKNOWN).reshape(len(train.labels), -1).all(axis=1)
        windows = [
            window
            for window in reader.windows(train.inputs.texts)
            if known[window.rows[window.weights > 0]].any()
        ]
        steps = self.steps(len(windows))
        drawn = in_passes(len(windows), steps * self.batch_size, rng)
        lengths = np.array([len(window.pieces) for window in windows])
        truth = task.indicators(train.labels, training.label_count).astype(np.float32)

        # The head starts at the labels' frequencies, so no noise reaches the pretrained weights.
        shares = task.frequencies(train.labels, training.label_count)
        log_odds = np.log(shares if task.one_label else shares / (1 - shares))
        bias = torch.tensor(log_odds, dtype=torch.float32, device=device, requires_grad=True)
        width = reader.transformer.config.hidden_size
        weight = torch.zeros(width, len(bias), device=device, requires_grad=True)

        measure = (
            functional.cross_entropy
            if task.one_label
            else functional.binary_cross_entropy_with_logits
        )
        # Not the batch's own mean, in which a word of a short sentence would count for more.
        usual_positions = self.batch_size * max(1, int(known.sum()) / len(windows))

        def loss(chosen: Ints) -> torch.Tensor:
            batch, positions = renumbered([windows[number] for number in chosen])
            scores = reader.for_head(reader.pooled(batch)[1]) @ weight + bias
            wanted = torch.from_numpy(truth[positions]).to(device)
            return measure(scores, wanted, reduction="sum") / usual_positions

        batches = batches_of(drawn, lengths, self.batch_size, rng)
        self._optimize(reader, [weight, bias], map(loss, batches), steps, rng)
        never_empty = not task.one_label and bool(truth.any(axis=1).all())
        head = LinearHead(weight.numpy(force=True), bias.numpy(force=True), never_empty)
        return TunedModel(reader, head)


@dataclass
class LinearHead(Model):
    weight: Floats  # (width, labels)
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
