"""The paper's taggers as one torch network, for any device."""

from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torchcrf import CRF

from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.learners.crf import CrfModel
from alsweep.learners.crf_loss import crf_loss, table_of
from alsweep.learners.epochs import EpochLearner
from alsweep.learners.lstm import bilstm
from alsweep.learners.packing import Packing
from alsweep.learners.spelling import SpellingCnn
from alsweep.learners.taggers import BilstmCnnCrf, BilstmCrf
from alsweep.learners.tensors import cudnn_in, dropout, seeded, to_device
from alsweep.utils.arrays import Floats, Ints, Matrix, softmax
from alsweep.utils.hardware import Precision

SENTENCES_PER_PASS = 128  # when predicting


class Network(nn.Module):
    def __init__(
        self, learner: EpochLearner, dim: int, tags: int, precision: Precision = "float32"
    ) -> None:
        super().__init__()
        self.learner, self.dim, self.tags = learner, dim, tags  # for a saved model to make it anew
        self.precision = precision  # of the LSTM's products
        self.spelling, self.rates = None, [learner.dropout]
        layers: list[nn.LSTM] = []
        if isinstance(learner, BilstmCnnCrf):
            self.spelling = SpellingCnn(learner)
            dim += learner.char_filters
        if isinstance(learner, BilstmCrf):
            # A module per layer, because torch's dropout between layers takes no generator.
            for _ in range(learner.layers):
                layers.append(nn.LSTM(dim, learner.hidden, bidirectional=True))
                dim = 2 * learner.hidden
            self.rates += [learner.lstm_dropout] * (learner.layers - 1)
        self.layers: Any = nn.ModuleList(layers)
        self.output = nn.Linear(dim, tags)
        self.crf = CRF(tags)

    def forward(self, inputs: Inputs, rng: Generator | None = None) -> Tensor:
        """What the output layer reads for each word. A generator turns dropout on."""
        device, packing = self.output.weight.device, Packing.of(inputs.positions)
        words = inputs.row_numbers[packing.packed]
        states = _word_vectors(inputs.corpus, words, device)
        if self.spelling:
            states = torch.hstack([states, self.spelling(inputs.corpus.texts, words, rng)])
        for depth, rate in enumerate(self.rates):
            states = dropout(states, rate, rng)
            if self.layers:
                frozen = 0 if depth else inputs.dim
                states = bilstm(self.layers[depth], states, packing, self.precision, frozen)
        return states.index_select(0, to_device(packing.unpacked, device))

    def loss(self, batch: Examples, rng: Generator | None) -> Tensor:
        emissions = self.output(self(batch.inputs, rng))
        return crf_loss(self.crf, emissions, batch.inputs.positions, batch.labels)


class NetworkTrainer:
    def __init__(self, learner: EpochLearner, dim: int, training: Training) -> None:
        self.rng = training.rng
        with seeded(self.rng):
            network = Network(learner, dim, training.label_count, training.hardware.precision)
        self.network = network.to(training.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr=learner.lr, fused=True)

    def step(self, batch: Examples) -> None:
        with cudnn_in(self.network.precision):
            self.network.loss(batch, self.rng).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def snapshot(self) -> Model:
        return NetworkModel(deepcopy(self.network))


class NetworkModel(CrfModel):
    def __init__(self, network: Network) -> None:
        self.network = network
        self.table = table_of(network.crf).detach().cpu().numpy()
        for layer in network.layers:
            layer.flatten_parameters()  # a copy's weights are not in the one block that cuDNN wants

    def emissions(self, inputs: Inputs, rng: Generator | None = None) -> Floats:
        return self._in_chunks(inputs, lambda chunk: self.network.output(self.network(chunk, rng)))

    def sample(self, inputs: Inputs, rng: Generator) -> Floats:
        return softmax(self.emissions(inputs, rng))

    def features(self, inputs: Inputs) -> Matrix:
        return self._in_chunks(inputs, self.network)

    def embed(self, inputs: Inputs) -> Matrix:
        return self._in_chunks(inputs, self._last_states) if self.network.layers else inputs.vectors

    def _last_states(self, inputs: Inputs) -> Tensor:
        """Of the top layer: the forward one at the last word, the backward one at the first."""
        ahead, back = self.network(inputs).chunk(2, dim=1)
        bounds = to_device(inputs.bounds, ahead.device)
        return torch.hstack([ahead[bounds[1:] - 1], back[bounds[:-1]]])

    def _in_chunks(self, inputs: Inputs, compute: Callable[[Inputs], Tensor]) -> Floats:
        with torch.no_grad(), cudnn_in(self.network.precision):
            parts = [compute(chunk) for chunk in inputs.chunks(SENTENCES_PER_PASS)]
        return torch.cat(parts).cpu().numpy()


def _word_vectors(corpus: Encoded, words: Ints, device: torch.device) -> Tensor:
    if device.type == "cpu":
        return torch.from_numpy(corpus.matrix[words])
    return _resident_vectors(corpus, device).index_select(0, to_device(words, device))


@lru_cache(maxsize=1)
def _resident_vectors(corpus: Encoded, device: torch.device) -> Tensor:
    """The whole corpus goes to the GPU once, for all episodes and runs of this process."""
    return torch.from_numpy(np.array(corpus.matrix)).to(device)
