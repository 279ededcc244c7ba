"""The innermost loop of a product in bfloat16, in LLVM's terms, since numba has no vectors.

An operand is `[block, pair, lane]`. A block has 16 rows of the left matrix or columns of the right,
one in each lane. A pair is two neighbours along the axis that is summed over, in one uint32.
"""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16

_SUMS, _PAIRS = (ir.VectorType(lane, LANES) for lane in (ir.FloatType(), ir.IntType(32)))
_DOT = ir.FunctionType(_SUMS, [_SUMS, _PAIRS, _PAIRS]), "llvm.x86.avx512bf16.dpbf16ps.512"


@intrinsic(prefer_literal=True)
def fill_tile(_: Any, left: Any, right: Any, out: Any, row: Any, height: Any, count: Any) -> Any:
    """Sets `out` from `row` on, for `height` rows and the first `count` blocks of `right`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, first, number = signature.args, values[3], ir.IntType(64)
        arrays = [context.make_array(kinds[n])(context, builder, values[n]) for n in range(3)]

        def place(n: int, kind: Any, *indices: Any) -> Any:
            item = cgutils.get_item_pointer(context, builder, kinds[n], arrays[n], indices)
            return builder.bitcast(item, kind.as_pointer())

        def left_pair(row: Any, pair: Any) -> Any:
            block, lane = builder.udiv(row, number(LANES)), builder.urem(row, number(LANES))
            return _in_every_lane(
                builder, builder.load(place(0, _PAIRS.element, block, pair, lane))
            )

        def right_pairs(block: int, pair: Any) -> Any:
            return builder.load(place(1, _PAIRS, number(block), pair, number(0)), align=4)

        add = _add_at_once if "+avx512bf16" in context.codegen().magic_tuple()[2] else _add_halves
        rows = [builder.add(first, number(offset)) for offset in range(height.literal_value)]
        blocks = range(count.literal_value)
        sums = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in product(rows, blocks)]
        with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 1)) as loop:
            lefts = [left_pair(row, loop.index) for row in rows]
            rights = [right_pairs(block, loop.index) for block in blocks]
            for total, pairs in zip(sums, product(lefts, rights), strict=True):
                builder.store(add(builder, builder.load(total), *pairs), total)
        for total, (row, block) in zip(sums, product(rows, blocks), strict=True):
            builder.store(builder.load(total), place(2, _SUMS, row, number(block * LANES)), align=4)

    return types.void(left, right, out, types.int64, height, count), generate


def _in_every_lane(builder: Any, pair: Any) -> Any:
    in_first = builder.insert_element(_PAIRS(None), pair, pair.type(0))
    return builder.shuffle_vector(in_first, in_first, _PAIRS(None))


def _add_at_once(builder: Any, total: Any, *pairs: Any) -> Any:
    return builder.call(cgutils.get_or_insert_function(builder.module, *_DOT), [total, *pairs])


def _add_halves(builder: Any, total: Any, *pairs: Any) -> Any:
    """The same on any processor: a bfloat16 is the upper half of a float32."""
    for take, bits in ((builder.and_, -(2**16)), (builder.shl, 16)):
        halves = (builder.bitcast(take(pair, _PAIRS([bits] * LANES)), _SUMS) for pair in pairs)
        total = builder.fadd(total, builder.fmul(*halves, flags=["contract"]), flags=["contract"])
    return total
