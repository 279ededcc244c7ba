"""A bidirectional LSTM layer on packed words: cuDNN's on a GPU, and ours on the CPU.

Ours multiplies all inputs by their weights at once, outside the loop over time, and has its
backward pass written out, so that nearly all of its time goes into matrix products.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numba import njit
from numpy.polynomial import Polynomial
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from alsweep.utils.arrays import Floats, Ints, bounds_of, ranges
from alsweep.utils.hardware import Precision

Step = tuple[slice, slice]  # its rows, and the rows one step earlier of the sentences that go on


@dataclass(frozen=True)
class Packing:
    """The order of torch's PackedSequence: every first word, then every second word, and so on.

    Within each step the longest sentence comes first.
    """

    step_sizes: Ints  # how many sentences have a word at each step
    packed: Ints  # for each packed place, the word's place in reading order
    unpacked: Ints  # the reverse

    @classmethod
    def of(cls, lengths: Ints) -> "Packing":
        steps = ranges(np.zeros_like(lengths), lengths)
        length_at = np.repeat(lengths, lengths)
        packed = np.lexsort((-length_at, steps))
        return cls(np.bincount(steps), packed, np.argsort(packed))


def bilstm(
    layer: nn.LSTM, words: Tensor, packing: Packing, precision: Precision, frozen: int = 0
) -> Tensor:
    """(words, 2 × hidden), in packed order. The first `frozen` input columns need no gradient."""
    if words.is_cpu:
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
        self.gates = gates = product(inputs, self.input_weight.T, precision)
        states = np.empty((3, len(inputs), self.hidden_weight.shape[1]), np.float32)
        cells, tanh_cells, hidden = states
        recurrent, bias = np.ascontiguousarray(self.hidden_weight.T), input_bias + hidden_bias
        for now, before in steps:
            added = hidden[before] @ recurrent
            step_forward(
                gates[now], added, bias, cells[before], cells[now], tanh_cells[now], hidden[now]
            )
        self.cells, self.tanh_cells, self.hidden = states

    def gradients(self, d_hidden: Floats) -> list[Floats]:
        """The weights' gradients. It overwrites `d_hidden`, and turns the gates into their
        gradients.
        """
        d_gates = self.gates
        d_bias, earlier = np.zeros_like(d_gates[0]), np.zeros_like(self.hidden)
        sentences = max(now.stop - now.start for now, _ in self.steps)
        d_cells = np.zeros_like(self.cells[:sentences])  # a sentence keeps its row at every step
        for now, before in reversed(self.steps):
            cells, tanh_cells = self.cells[before], self.tanh_cells[now]
            step_backward(d_gates[now], cells, tanh_cells, d_hidden[now], d_cells, d_bias)
            going_on = slice(now.start, now.start + len(cells))
            d_hidden[before] += d_gates[going_on] @ self.hidden_weight
            earlier[going_on] = self.hidden[before]
        d_weights = [product(d_gates.T, read, self.precision) for read in (self.inputs, earlier)]
        return [*d_weights, d_bias, d_bias.copy()]

    def input_gradients(self, frozen: int) -> Floats:
        """Call `gradients` first."""
        return product(self.gates, self.input_weight[:, frozen:], self.precision)


def product(left: Floats, right: Floats, precision: Precision) -> Floats:
    """Multiply two large matrices, in bfloat16 if asked. A single step's are too small to gain."""
    if precision == "float32":
        return left @ right
    rounded = [torch.from_numpy(matrix).bfloat16() for matrix in (left, right)]
    if not (torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        rounded = [matrix.float() for matrix in rounded]  # torch's own emulation is far slower
    return torch.mm(*rounded).bfloat16().float().numpy()


def _steps(step_sizes: Ints, direction: int) -> list[Step]:
    steps = [slice(*ends) for ends in pairwise(bounds_of(step_sizes).tolist())][::direction]
    earlier = [slice(a.start, min(a.stop, a.start + b.stop - b.start)) for a, b in pairwise(steps)]
    return list(zip(steps, [slice(0, 0), *earlier], strict=True))


# One step's arithmetic and its way back, each in one compiled pass. A row of `gates` holds the
# input, forget, candidate and output gates, in torch's order. What comes from the step before has
# no rows for the sentences that begin at this one.

_ONE, _HALF = np.float32(1), np.float32(0.5)
_SATURATED = np.float32(8)  # from here on, tanh is 1 as nearly as float32 can tell


def _continued_fraction(terms: int) -> list[tuple[np.float32, ...]]:
    """Lambert's tanh(x) / x = 1 / (1 + x² / (3 + x² / (5 + ...))), as two polynomials in x²."""
    above, below = Polynomial([1]), Polynomial([2 * terms - 1])
    for odd in range(2 * terms - 3, 0, -2):
        above, below = below, odd * below + Polynomial([0, 1]) * above
    return [tuple((part.coef[::-1] / below.coef[0]).astype(np.float32)) for part in (above, below)]


_ABOVE, _BELOW = _continued_fraction(14)
_inlined = njit(inline="always", fastmath={"contract"}, error_model="numpy")
_compiled = njit(cache=True, fastmath={"contract"}, error_model="numpy")


@_inlined
def _tanh(value: np.float32) -> np.float32:
    """Within 1e-6 of the library's, which the compiler cannot vectorise."""
    x = _SATURATED if value > _SATURATED else value
    x = -_SATURATED if x < -_SATURATED else x
    above = below = np.float32(0)
    for coefficient in _ABOVE:
        above = above * (x * x) + coefficient
    for coefficient in _BELOW:
        below = below * (x * x) + coefficient
    return x * above / below


@_compiled
def step_forward(
    gates: Floats,
    recurrent: Floats,
    bias: Floats,
    cells_before: Floats,
    cells: Floats,
    tanh_cells: Floats,
    hidden: Floats,
) -> None:
    """Activates `gates` in place, and fills the last three."""
    size = cells.shape[1]
    # sigmoid(x) = tanh(x / 2) / 2 + 1 / 2, so one loop activates all four gates.
    scale = np.full(4 * size, _HALF)
    scale[2 * size : 3 * size] = _ONE
    nothing = np.zeros(4 * size, np.float32)
    for row in range(len(gates)):
        gate, added = gates[row], _row(recurrent, row, nothing)
        for i in range(4 * size):
            gate[i] = _tanh((gate[i] + added[i] + bias[i]) * scale[i]) * scale[i] + (
                _ONE - scale[i]
            )
        input_gate, forget_gate, candidate, output_gate = _split(gate)
        before = _row(cells_before, row, nothing)
        cell, tanh_cell, out = cells[row], tanh_cells[row], hidden[row]
        for i in range(size):
            cell[i] = forget_gate[i] * before[i] + input_gate[i] * candidate[i]
        for i in range(size):
            tanh_cell[i] = _tanh(cell[i])
            out[i] = output_gate[i] * tanh_cell[i]


@_compiled
def step_backward(
    gates: Floats,
    cells_before: Floats,
    tanh_cells: Floats,
    d_hidden: Floats,
    d_cells: Floats,
    d_bias: Floats,
) -> None:
    """Turns `gates` into their gradients, and `d_cells` into those of the step before."""
    nothing = np.zeros(d_cells.shape[1], np.float32)
    for row in range(len(gates)):
        gate, before = gates[row], _row(cells_before, row, nothing)
        input_gate, forget_gate, candidate, output_gate = _split(gate)
        tanh_cell, d_out, d_cell = tanh_cells[row], d_hidden[row], d_cells[row]
        for i in range(len(d_cell)):
            d_cell[i] += d_out[i] * output_gate[i] * (_ONE - tanh_cell[i] * tanh_cell[i])
            output_gate[i] = d_out[i] * tanh_cell[i] * output_gate[i] * (_ONE - output_gate[i])
        for i in range(len(d_cell)):
            opened, proposed = input_gate[i], candidate[i]
            input_gate[i] = d_cell[i] * proposed * opened * (_ONE - opened)
            candidate[i] = d_cell[i] * opened * (_ONE - proposed * proposed)
        for i in range(len(d_cell)):
            kept = forget_gate[i]
            forget_gate[i] = d_cell[i] * before[i] * kept * (_ONE - kept)
            d_cell[i] *= kept
        for i in range(len(gate)):
            d_bias[i] += gate[i]


@_inlined
def _row(rows: Floats, row: int, otherwise: Floats) -> Floats:
    return rows[row] if row < len(rows) else otherwise


@_inlined
def _split(gate: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    size = len(gate) // 4
    return gate[:size], gate[size : 2 * size], gate[2 * size : 3 * size], gate[3 * size :]
