"""Matrix products on the CPU, of float32 arrays whose values may be rounded to bfloat16 first.

oneDNN has such products, but it rounds the sums too, compiles anew for each shape, and spends as
long on a call as on twenty rows. On an LSTM's shapes it reaches two thirds of the speed of these.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray

from alsweep.learners.tile import LANES, fill_tile
from alsweep.utils.arrays import Floats
from alsweep.utils.hardware import Precision, cpu_features

Operand: TypeAlias = NDArray[np.uint32]  # as tile.py describes it

TILE = 4  # rows by blocks of columns: their 16 vectors of sums stay in registers
EDGE_ROWS = 8  # for a single block: fewer sums would wait for each other
ROWS_IN_CACHE = 64


def products(left: Floats, rights: Iterable[Floats], precision: Precision) -> list[Floats]:
    """`left` times each of `rights`."""
    if precision == "float32":
        return [left @ right for right in rights]
    if "amx_bf16" in cpu_features():  # Intel's matrix units, which only oneDNN drives
        first, *others = (torch.from_numpy(matrix).bfloat16() for matrix in (left, *rights))
        return [(first @ right).float().numpy() for right in others]
    operand = _operand(left)
    return [_multiply(operand, _right(right), len(left), right.shape[1]) for right in rights]


def times(right: Floats, precision: Precision) -> Callable[[Floats], Floats]:
    """Multiplies C-ordered arrays by `right`, which is laid out once for all calls."""
    if precision == "float32":
        laid_out = np.ascontiguousarray(right)
        return lambda left: left @ laid_out
    operand, width = _right(right), right.shape[1]
    return lambda left: _multiply_rows(left, operand, width)


def _operand(matrix: Floats) -> Operand:
    """Of the rows of a matrix, which is read in the order in which it lies in memory."""
    if matrix.strides[0] >= matrix.strides[1]:
        return _of_rows(np.ascontiguousarray(matrix))
    return _of_columns(np.ascontiguousarray(matrix.T), LANES)


def _right(matrix: Floats) -> Operand:
    """A block's lanes are loaded at once, so they must be neighbours."""
    operand = _operand(matrix.T)
    return operand if operand.flags.c_contiguous else _copied(operand)


@njit(inline="always")
def _rounded(value: np.float32) -> np.uint32:
    """The bits of the nearest bfloat16, and at a tie of the even one."""
    bits = np.float32(value).view(np.uint32)
    return np.uint32(bits + 0x7FFF + (bits >> 16 & 1)) >> 16


@njit(cache=True)
def _of_rows(matrix: Floats) -> Operand:
    count, depth = matrix.shape
    blocks, pairs = -(-count // LANES), -(-depth // 2)
    halves = np.empty((blocks * LANES, 2 * pairs), np.uint16)
    for row in range(count):
        for i in range(depth):
            halves[row, i] = _rounded(matrix[row, i])
    halves[count:] = halves[:, depth:] = 0
    return halves.view(np.uint32).reshape(blocks, LANES, pairs).transpose(0, 2, 1)


@njit(cache=True)
def _of_columns(matrix: Floats, lanes: int) -> Operand:
    """Were `lanes` a constant, the compiler would unroll its loop and not vectorise it."""
    depth, count = matrix.shape
    blocks, pairs = -(-count // lanes), -(-depth // 2)
    operand = np.empty((blocks, pairs, lanes), np.uint32)
    line, nothing = np.zeros(blocks * lanes, np.uint32), np.zeros(count, np.float32)
    by_block = line.reshape(blocks, lanes)
    for pair in range(pairs):
        low, high = matrix[2 * pair], matrix[2 * pair + 1] if 2 * pair + 1 < depth else nothing
        for i in range(count):
            line[i] = _rounded(low[i]) | _rounded(high[i]) << 16
        for block in range(blocks):
            for lane in range(lanes):
                operand[block, pair, lane] = by_block[block, lane]
    return operand


@njit(cache=True)
def _copied(operand: Operand) -> Operand:
    return operand.copy()  # numba's arrays are aligned for vectors, and NumPy's are not


@njit(cache=True)
def _multiply_rows(left: Floats, right: Operand, width: int) -> Floats:
    return _multiply(_of_rows(left), right, len(left), width)


@njit(cache=True)
def _multiply(left: Operand, right: Operand, height: int, width: int) -> Floats:
    out = np.empty((height + -height % EDGE_ROWS, width), np.float32)
    edge = np.empty((len(out), LANES), np.float32)  # the last block may be wider than what is left
    tiled = width // (TILE * LANES) * TILE
    for top in range(0, height, ROWS_IN_CACHE):
        bottom = min(top + ROWS_IN_CACHE, height)
        for block in range(0, tiled, TILE):
            blocks, columns = right[block:], out[:, block * LANES :]
            for row in range(top, bottom, TILE):
                fill_tile(left, blocks, columns, row, TILE, TILE)
        for block in range(tiled, len(right)):
            blocks, first = right[block:], block * LANES
            for row in range(top, bottom, EDGE_ROWS):
                fill_tile(left, blocks, edge, row, EDGE_ROWS, 1)
            for row in range(top, bottom):
                rest = out[row, first : first + LANES]
                for lane in range(len(rest)):
                    rest[lane] = edge[row, lane]
    return out[:height]
