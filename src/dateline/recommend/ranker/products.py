"""The product of two small matrices. BLAS first rearranges both, which at the ranker's size doubles its time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dateline.core.arrays import Floats, int64, kernel

_ROWS, _COLUMNS = 6, 16
"""The sums of a tile of this size fit in the vector registers of x86-64 with AVX, and of ARM."""


@kernel
def product(left: Floats, right: Floats) -> Floats:
    """`left @ right`. It is quickest if `right` is contiguous."""
    columns = right.shape[1]
    if columns >= _COLUMNS and right.flags.c_contiguous:
        return _tiled(left, right)
    sums = _tiled(left, _copied(right, max(columns, _COLUMNS)))
    return sums if columns >= _COLUMNS else _copied(sums, columns)


@kernel
def _copied(matrix: Floats, columns: int) -> Floats:
    """Cut or padded to so many columns."""
    copy = np.zeros((len(matrix), columns), np.float32)
    for row in range(len(matrix)):
        for column in range(min(columns, matrix.shape[1])):
            copy[row, column] = matrix[row, column]
    return copy


@kernel
def _tiled(left: Floats, right: Floats) -> Floats:
    """The last tiles overlap those before them."""
    columns = right.shape[1]
    out = np.empty((len(left), columns), np.float32)
    for column in range(0, columns, _COLUMNS):
        for row in range(0, len(left), _ROWS):
            _tile(left, right, out, int64(row), int64(min(column, columns - _COLUMNS)))
    return out


def _sum_a_tile(_: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    """Numba vectorises only an innermost loop, and so would load and store each sum at every step."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, (first, start) = signature.args[:3], values[3:]
        arrays = [context.make_array(kind)(context, builder, value) for kind, value in zip(kinds, values, strict=False)]
        vector, (rows, depth) = ir.VectorType(ir.FloatType(), _COLUMNS), cgutils.unpack_tuple(builder, arrays[0].shape)

        def cell(which: int, kind: Any, *at: Any) -> Any:
            pointer = cgutils.get_item_pointer(context, builder, kinds[which], arrays[which], at)
            return builder.bitcast(pointer, kind.as_pointer())

        below = [builder.add(first, rows.type(n)) for n in range(_ROWS)]
        below = [builder.select(builder.icmp_signed("<", each, rows), each, first) for each in below]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in below]
        with cgutils.for_range(builder, depth) as loop:
            across = builder.load(cell(1, vector, loop.index, start), align=4)
            for each, total in zip(below, sums, strict=True):
                factor = builder.load(cell(0, vector.element, each, loop.index))
                spread = builder.insert_element(vector(None), factor, rows.type(0))
                spread = builder.shuffle_vector(spread, spread, ir.VectorType(ir.IntType(32), _COLUMNS)(None))
                term = builder.fmul(spread, across, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for each, total in zip(below, sums, strict=True):
            builder.store(builder.load(total), cell(2, vector, each, start), align=4)

    return types.none(left, right, out, row, column), generate


_tile = intrinsic(_sum_a_tile)
