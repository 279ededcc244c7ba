"""The arithmetic of one LSTM step and of its way back, each in one compiled pass.

A row of `gates` holds the input, forget, candidate and output gates, in torch's order.
What comes from the step before has no rows for the sentences that begin at this one.
"""

import numpy as np
from numba import njit
from numpy.polynomial import Polynomial

from alsweep.utils.arrays import Floats

_ONE, _HALF = np.float32(1), np.float32(0.5)
_SATURATED = np.float32(8)  # from here on, tanh is 1 as nearly as float32 can tell


def _lambert(terms: int) -> list[tuple[np.float32, ...]]:
    """tanh(x) / x = 1 / (1 + x² / (3 + x² / (5 + ...))), as two polynomials in x²."""
    above, below = Polynomial([1]), Polynomial([2 * terms - 1])
    for odd in range(2 * terms - 3, 0, -2):
        above, below = below, odd * below + Polynomial([0, 1]) * above
    return [tuple((part.coef[::-1] / below.coef[0]).astype(np.float32)) for part in (above, below)]


_ABOVE, _BELOW = _lambert(14)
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
    squashed: Floats,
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
        admit, keep, candidate, show = _four(gate)
        before = _row(cells_before, row, nothing)
        cell, squash, out = cells[row], squashed[row], hidden[row]
        for i in range(size):
            cell[i] = keep[i] * before[i] + admit[i] * candidate[i]
        for i in range(size):
            squash[i] = _tanh(cell[i])
            out[i] = show[i] * squash[i]


@_compiled
def step_backward(
    gates: Floats,
    cells_before: Floats,
    squashed: Floats,
    d_hidden: Floats,
    d_cells: Floats,
    d_bias: Floats,
) -> None:
    """Turns `gates` into their gradients, and `d_cells` into those of the step before."""
    nothing = np.zeros(d_cells.shape[1], np.float32)
    for row in range(len(gates)):
        gate, before = gates[row], _row(cells_before, row, nothing)
        admit, keep, candidate, show = _four(gate)
        squash, d_out, d_cell = squashed[row], d_hidden[row], d_cells[row]
        for i in range(len(d_cell)):
            d_cell[i] += d_out[i] * show[i] * (_ONE - squash[i] * squash[i])
            show[i] = d_out[i] * squash[i] * show[i] * (_ONE - show[i])
        for i in range(len(d_cell)):
            admitted, proposed = admit[i], candidate[i]
            admit[i] = d_cell[i] * proposed * admitted * (_ONE - admitted)
            candidate[i] = d_cell[i] * admitted * (_ONE - proposed * proposed)
        for i in range(len(d_cell)):
            kept = keep[i]
            keep[i] = d_cell[i] * before[i] * kept * (_ONE - kept)
            d_cell[i] *= kept
        for i in range(len(gate)):
            d_bias[i] += gate[i]


@_inlined
def _row(rows: Floats, row: int, otherwise: Floats) -> Floats:
    return rows[row] if row < len(rows) else otherwise


@_inlined
def _four(gate: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    size = len(gate) // 4
    return gate[:size], gate[size : 2 * size], gate[2 * size : 3 * size], gate[3 * size :]
