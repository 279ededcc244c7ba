"""The BiLSTM taggers as one torch network, for any device."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torchcrf import CRF

from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.model import Model, Training
from alsweep.learners.character_cnn import CharacterCnn
from alsweep.learners.crf import CrfModel
from alsweep.learners.crf_kernels import loss_and_gradients
from alsweep.learners.lstm import Packing, bilstm
from alsweep.learners.tensors import cudnn_in, dropout, repeatably, seeded, to_device
from alsweep.utils.arrays import Floats, Ints, Matrix, bounds_of, softmax
from alsweep.utils.hardware import Precision

# When predicting. A GPU takes about as long over a step of the LSTM for many sentences as for few.
SENTENCES_PER_CPU_PASS, SENTENCES_PER_GPU_PASS = 128, 1024


@dataclass(frozen=True)
class Architecture:
    """The settings that shape a network. With no layers or no filters, that part is absent."""

    dropout: float
    hidden: int = 0
    layers: int = 0
    lstm_dropout: float = 0.0
    char_dim: int = 0
    char_window: int = 0
    char_filters: int = 0


class Network(nn.Module):
    """Word vectors of width `dim`, a character CNN, a stacked BiLSTM, a linear layer and a CRF."""

    def __init__(
        self, architecture: Architecture, dim: int, tags: int, precision: Precision = "float32"
    ) -> None:
        super().__init__()
        # A saved model makes the network again from these four.
        self.architecture, self.dim, self.tags, self.precision = architecture, dim, tags, precision
        self.rates = [architecture.dropout] + [architecture.lstm_dropout] * (
            architecture.layers - 1
        )
        self.spelling = None
        if filters := architecture.char_filters:
            self.spelling = CharacterCnn(
                architecture.char_dim, architecture.char_window, filters, architecture.dropout
            )
            dim += filters
        layers = []  # a module for each, because torch's dropout between layers takes no generator
        for _ in range(architecture.layers):
            layers.append(nn.LSTM(dim, architecture.hidden, bidirectional=True))
            dim = 2 * architecture.hidden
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
    def __init__(self, architecture: Architecture, lr: float, dim: int, training: Training) -> None:
        self.rng, self.device = training.rng, training.device
        with seeded(self.rng):
            network = Network(architecture, dim, training.label_count, training.hardware.precision)
        self.network = network.to(training.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr=lr, fused=True)

    def step(self, batch: Examples) -> None:
        with cudnn_in(self.network.precision), repeatably(self.device, None):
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
        """The top layer's forward state at the last word, and its backward state at the first."""
        ahead, back = self.network(inputs).chunk(2, dim=1)
        bounds = to_device(inputs.bounds, ahead.device)
        return torch.hstack([ahead[bounds[1:] - 1], back[bounds[:-1]]])

    def _in_chunks(self, inputs: Inputs, compute: Callable[[Inputs], Tensor]) -> Floats:
        on_cpu = self.network.output.weight.is_cpu
        size = SENTENCES_PER_CPU_PASS if on_cpu else SENTENCES_PER_GPU_PASS
        with torch.no_grad(), cudnn_in(self.network.precision):
            parts = [compute(chunk) for chunk in inputs.chunks(size)]
        return torch.cat(parts).cpu().numpy()


def table_of(crf: CRF) -> Tensor:
    return torch.vstack([crf.transitions, crf.start_transitions, crf.end_transitions])


def crf_loss(crf: CRF, emissions: Tensor, lengths: Ints, gold: Ints) -> Tensor:
    """The mean negative log-likelihood of a batch's sentences, always computed on the CPU.

    The emissions are a few kilobytes. Fetching them from a GPU for one compiled pass is far quicker
    than running the recursion there, which takes several small kernels for each word.
    """
    return _CompiledLoss.apply(emissions.cpu(), table_of(crf).cpu(), lengths, gold) / len(lengths)


class _CompiledLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, emissions: Tensor, table: Tensor, lengths: Ints, gold: Ints) -> Tensor:
        loss, *gradients = loss_and_gradients(
            emissions.detach().numpy(), bounds_of(lengths), table.detach().numpy(), gold
        )
        ctx.gradients = [torch.from_numpy(gradient).to(emissions.dtype) for gradient in gradients]
        return emissions.new_tensor(loss)

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(d_loss * gradient for gradient in ctx.gradients), None, None


def _word_vectors(corpus: Encoded, words: Ints, device: torch.device) -> Tensor:
    if device.type == "cpu":
        return torch.from_numpy(corpus.matrix[words])
    return _resident_vectors(corpus, device).index_select(0, to_device(words, device))


@lru_cache(maxsize=1)
def _resident_vectors(corpus: Encoded, device: torch.device) -> Tensor:
    """The whole corpus goes to the GPU once, for all episodes and runs of this process."""
    return torch.from_numpy(np.array(corpus.matrix)).to(device)
