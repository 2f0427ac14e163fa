"""The inner loop of training: a sparse × dense product.

Row r of the result is Σ values[e] · dense[columns[e]] over that row's stored entries e. Numba would keep that
running sum in memory. Writing it as one LLVM vector keeps it in registers, which is twice as fast as torch's
best sparse product at 16 columns. LLVM fits the vector to whatever processor it finds.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ..system.threads import side_by_side
from .compiling import compiler

WORTH_SHARING = 2**23  # multiplications: about half a millisecond

inline_code: Any = intrinsic(prefer_literal=True)  # the function returns a signature, and a builder of LLVM code


@inline_code
def _sum_rows(
    _: Any,
    lanes: Any,
    out: Any,
    row: Any,
    offset: Any,
    dense: Any,
    columns: Any,
    values: Any,
    start: Any,
    end: Any,
) -> Any:
    """out[row, span] = Σ values[e] · dense[columns[e], span] for start ≤ e < end, over `lanes` columns from offset."""
    vector = ir.VectorType(ir.FloatType(), lanes.literal_value)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, _, row, offset, *_, start, end = arguments
        out, dense, columns, values = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (1, 4, 5, 6)
        )
        width = builder.extract_value(dense.shape, 1)

        def span(matrix: Any, row: Any) -> Any:
            place = builder.add(builder.mul(row, width), offset)
            return builder.bitcast(builder.gep(matrix.data, [place]), vector.as_pointer())

        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range(builder, end, start) as entry:
            column, value = (builder.load(builder.gep(array.data, [entry.index])) for array in (columns, values))
            single = builder.insert_element(ir.Constant(vector, None), value, ir.IntType(32)(0))
            source = builder.load(span(dense, builder.zext(column, width.type)), align=4)
            term = builder.fmul(builder.shuffle_vector(single, single, first_lane), source, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), span(out, row), align=4)

    return types.void(lanes, out, types.intp, types.intp, dense, columns, values, types.intp, types.intp), build


def aligned_empty(rows: int, width: int) -> np.ndarray:
    """A float32 matrix. A large one starts on a cache line, which makes its rows quicker to gather."""
    size = rows * width
    flat = np.empty(size + 16, np.float32)
    skip = -flat.ctypes.data % 64 // 4 if size > 2**15 else 0
    return flat[skip : skip + size].reshape(rows, width)


def sparse_times_dense(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray) -> np.ndarray:
    """The CSR parts are int32, int32 and float32; `dense` is contiguous float32. No index is checked here."""
    rows, width = len(starts) - 1, dense.shape[1]
    out = aligned_empty(rows, width)
    multiply = _multiply if width >= 8 else _multiply_narrow
    if len(values) * width < WORTH_SHARING:
        multiply(starts, columns, values, dense, out)
        return out
    # A second thread takes half of the rows, if it is free in time. Rows are independent, so the bits are the same.
    middle = np.searchsorted(starts, np.int32(len(values) // 2))
    halves = (starts, out[:middle]), (starts[middle:], out[middle:])
    side_by_side([partial(multiply, first, columns, values, dense, half) for first, half in halves])
    return out


@compiler()
def _multiply(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray) -> None:
    rows, width = out.shape
    lanes = 64 if width >= 64 else 16 if width >= 16 else 8
    for block in range(0, width, lanes):
        offset = min(block, width - lanes)  # the last block may overlap the one before
        for row in range(rows):
            if lanes == 16:
                _sum_rows(16, out, row, offset, dense, columns, values, starts[row], starts[row + 1])
            elif lanes == 8:
                _sum_rows(8, out, row, offset, dense, columns, values, starts[row], starts[row + 1])
            else:
                _sum_rows(64, out, row, offset, dense, columns, values, starts[row], starts[row + 1])


@compiler()
def _multiply_narrow(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    """Pads to the narrowest vector, of 8 columns."""
    padded, result = np.zeros((len(dense), 8), np.float32), np.empty((len(out), 8), np.float32)
    _copy_columns(dense, padded, dense.shape[1])
    _multiply(starts, columns, values, padded, result)
    _copy_columns(result, out, dense.shape[1])


@compiler()
def _copy_columns(source: np.ndarray, target: np.ndarray, count: int) -> None:
    for row in range(len(source)):
        for column in range(8):  # a fixed count unrolls
            if column < count:
                target[row, column] = source[row, column]
