"""A bidirectional LSTM layer on packed words: cuDNN's on a GPU, and ours on the CPU.

Ours multiplies all inputs by their weights at once, outside the loop over time, and has its
backward pass written out, so that nearly all of its time goes into matrix products.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from alsweep.learners.lstm_cell import step_backward, step_forward
from alsweep.learners.packing import Packing
from alsweep.learners.products import products, times
from alsweep.utils.arrays import Floats, Ints, bounds_of
from alsweep.utils.hardware import Precision

Step = tuple[slice, slice]  # its rows, and the rows one step earlier of the sentences that go on


def bilstm(
    layer: nn.LSTM, words: Tensor, packing: Packing, precision: Precision, frozen: int = 0
) -> Tensor:
    """`frozen` leading columns of `words` need no gradient."""
    if words.device.type == "cpu":
        return _Bilstm.apply(words, packing, precision, frozen, *layer.parameters())
    return layer(PackedSequence(words, torch.from_numpy(packing.step_sizes)))[0].data


class _Bilstm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        words: Tensor,
        packing: Packing,
        precision: Precision,
        frozen: int,
        *weights: Tensor,
    ) -> Tensor:
        inputs, values = words.detach().numpy(), [weight.detach().numpy() for weight in weights]
        ahead = _Pass(inputs, _steps(packing.step_sizes, 1), precision, *values[:4])
        back = _Pass(inputs, _steps(packing.step_sizes, -1), precision, *values[4:])
        ctx.state = ahead, back, frozen
        return torch.from_numpy(np.hstack([ahead.hidden, back.hidden]))

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        ahead, back, frozen = ctx.state
        d_ahead, d_back = np.hsplit(d_output.numpy(), 2)
        d_weights = ahead.gradients(d_ahead.copy()) + back.gradients(d_back.copy())
        d_words = None
        if ctx.needs_input_grad[0]:
            d_free = ahead.input_gradients(frozen)
            d_free += back.input_gradients(frozen)
            d_words = torch.from_numpy(np.pad(d_free, [(0, 0), (frozen, 0)]) if frozen else d_free)
        return d_words, None, None, None, *map(torch.from_numpy, d_weights)


class _Pass:
    """One direction's forward pass, with what its backward pass needs."""

    def __init__(
        self, inputs: Floats, steps: list[Step], precision: Precision, *weights: Floats
    ) -> None:
        self.inputs, self.steps, self.precision = inputs, steps, precision
        self.input_weight, self.hidden_weight, input_bias, hidden_bias = weights
        # Input, forget, candidate and output; each step activates its own.
        self.gates = gates = products(inputs, [self.input_weight.T], precision)[0]
        states = np.empty((3, len(inputs), self.hidden_weight.shape[1]), np.float32)
        cells, squashed, hidden = states  # `squashed` is the tanh of the cells
        recurrent, bias = times(self.hidden_weight.T, precision), input_bias + hidden_bias
        for now, before in steps:
            added = recurrent(hidden[before])
            step_forward(
                gates[now], added, bias, cells[before], cells[now], squashed[now], hidden[now]
            )
        self.cells, self.squashed, self.hidden = states

    def gradients(self, d_hidden: Floats) -> list[Floats]:
        """For the weights. It uses up `d_hidden`, and turns the gates into their gradients."""
        d_gates, recurrent = self.gates, times(self.hidden_weight, self.precision)
        d_bias, earlier = np.zeros_like(d_gates[0]), np.zeros_like(self.hidden)
        sentences = max(now.stop - now.start for now, _ in self.steps)
        d_cells = np.zeros_like(self.cells[:sentences])  # a sentence keeps its row at every step
        for now, before in reversed(self.steps):
            cells, squashed = self.cells[before], self.squashed[now]
            step_backward(d_gates[now], cells, squashed, d_hidden[now], d_cells, d_bias)
            going_on = slice(now.start, now.start + len(cells))
            d_hidden[before] += recurrent(d_gates[going_on])
            earlier[going_on] = self.hidden[before]
        d_weights = products(d_gates.T, [self.inputs, earlier], self.precision)
        return [*d_weights, d_bias, d_bias.copy()]

    def input_gradients(self, frozen: int) -> Floats:
        """After `gradients`."""
        return products(self.gates, [self.input_weight[:, frozen:]], self.precision)[0]


def _steps(step_sizes: Ints, direction: int) -> list[Step]:
    steps = [slice(*ends) for ends in pairwise(bounds_of(step_sizes).tolist())][::direction]
    earlier = [slice(a.start, min(a.stop, a.start + b.stop - b.start)) for a, b in pairwise(steps)]
    return list(zip(steps, [slice(0, 0), *earlier], strict=True))
