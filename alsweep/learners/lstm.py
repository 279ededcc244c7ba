"""A bidirectional LSTM layer on packed words: cuDNN's on a GPU, and ours on the CPU.

Ours multiplies all inputs by their weights at once, outside the loop over time, and has its
backward pass written out, so that nearly all of its time goes into large matrix products.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from alsweep.learners.lstm_cell import step_backward, step_forward
from alsweep.learners.packing import Packing
from alsweep.utils.arrays import Floats, Ints, bounds_of


def bilstm(layer: nn.LSTM, words: Tensor, packing: Packing, frozen: int = 0) -> Tensor:
    """`frozen` leading columns of `words` need no gradient."""
    if words.device.type == "cpu":
        return _Bilstm.apply(words, packing, frozen, *layer.parameters())
    return layer(PackedSequence(words, torch.from_numpy(packing.step_sizes)))[0].data


class _Bilstm(torch.autograd.Function):
    """The backward direction is the forward one on mirrored sentences."""

    @staticmethod
    def forward(ctx: Any, words: Tensor, packing: Packing, frozen: int, *weights: Tensor) -> Tensor:
        inputs, values = words.detach().numpy(), [weight.detach().numpy() for weight in weights]
        ahead = _Pass.run(inputs, packing.step_sizes, *values[:4])
        back = _Pass.run(inputs[packing.mirrored], packing.step_sizes, *values[4:])
        ctx.state = ahead, back, packing.mirrored, frozen
        return torch.from_numpy(np.hstack([ahead.hidden, back.hidden[packing.mirrored]]))

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        ahead, back, mirrored, frozen = ctx.state
        d_ahead, d_back = np.hsplit(d_output.numpy(), 2)
        d_free, *d_weights = ahead.gradients(d_ahead.copy(), frozen)
        d_free_back, *d_weights_back = back.gradients(d_back[mirrored], frozen)
        d_words = None
        if ctx.needs_input_grad[0]:
            d_words = torch.from_numpy(
                np.pad(d_free + d_free_back[mirrored], [(0, 0), (frozen, 0)])
            )
        return d_words, None, None, *map(torch.from_numpy, d_weights + d_weights_back)


@dataclass
class _Pass:
    """One direction's forward pass, with what its backward pass needs."""

    inputs: Floats
    step_sizes: Ints
    input_weight: Floats
    hidden_weight: Floats
    gates: Floats  # input, forget, candidate and output, after their activations
    cells: Floats
    squashed: Floats  # tanh of the cells
    hidden: Floats

    @classmethod
    def run(
        cls,
        inputs: Floats,
        step_sizes: Ints,
        input_weight: Floats,
        hidden_weight: Floats,
        input_bias: Floats,
        hidden_bias: Floats,
    ) -> "_Pass":
        size, bias = hidden_weight.shape[1], input_bias + hidden_bias
        gates, recurrent = inputs @ input_weight.T, np.ascontiguousarray(hidden_weight.T)
        cells, squashed, hidden = np.empty((3, len(inputs), size), np.float32)
        for now, before in _steps(step_sizes):
            added = hidden[before] @ recurrent if before else np.zeros_like(gates[now])
            earlier = cells[before] if before else np.zeros_like(cells[now])
            step_forward(gates[now], added, bias, earlier, cells[now], squashed[now], hidden[now])
        return cls(inputs, step_sizes, input_weight, hidden_weight, gates, cells, squashed, hidden)

    def gradients(self, d_hidden: Floats, frozen: int) -> list[Floats]:
        """For the inputs that are not frozen, then the weights. Uses up `d_hidden` and the pass."""
        d_gates, first = self.gates, self.step_sizes[0]
        d_cells = np.zeros_like(self.cells[:first])  # a sentence keeps its row at every step
        for now, before in reversed(_steps(self.step_sizes)):
            earlier = self.cells[before] if before else np.zeros_like(d_cells)
            step_backward(d_gates[now], earlier, self.squashed[now], d_hidden[now], d_cells)
            if before:
                d_hidden[before] += d_gates[now] @ self.hidden_weight
        strides = np.repeat(self.step_sizes[:-1], self.step_sizes[1:])
        previous = self.hidden[np.arange(first, len(d_gates)) - strides]
        d_bias = d_gates.sum(axis=0)
        return [
            d_gates @ self.input_weight[:, frozen:],
            d_gates.T @ self.inputs,
            d_gates[first:].T @ previous,
            d_bias,
            d_bias.copy(),
        ]


def _steps(step_sizes: Ints) -> list[tuple[slice, slice | None]]:
    """The rows of each step, and the rows of the same sentences one step earlier."""
    steps = [slice(start, end) for start, end in pairwise(bounds_of(step_sizes).tolist())]
    earlier = [slice(a.start, a.start + b.stop - b.start) for a, b in pairwise(steps)]
    return list(zip(steps, [None, *earlier], strict=True))
