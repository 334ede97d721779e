"""A sparse matrix of ones times a narrow table: where `gremlin` spends its time."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from contactfold.kernels import kernel

WIDTH = 64
"""Floats in a table's row: few enough for their sums to stay in registers."""
# The table is read in tiles of 512 KB, which stay in the second-level cache.
_TILE_ROWS = 2048


class Ones(NamedTuple):
    """Where a matrix [outputs, inputs] is 1, by tile of inputs and then by output.

    Attributes:
        ends: int64 [tiles × outputs + 1]: the bounds of each run in `inputs`.
        inputs: uint32 [ones].
    """

    ends: NDArray[np.int64]
    inputs: NDArray[np.uint32]


def index_ones(
    outputs: NDArray[np.uint32], inputs: NDArray[np.uint32], shape: tuple[int, int]
) -> Ones:
    """Index the matrix that is 1 at each (outputs[k], inputs[k])."""
    runs = inputs // _TILE_ROWS * shape[0] + outputs
    tiles = -(-shape[1] // _TILE_ROWS)
    ends = np.append(0, np.bincount(runs, minlength=tiles * shape[0]).cumsum())
    ordered = np.empty_like(inputs)
    _place(runs, inputs, ends.copy(), ordered)
    return Ones(ends, ordered)


@kernel
def _place(
    runs: NDArray[np.uint32],
    inputs: NDArray[np.uint32],
    free: NDArray[np.int64],
    ordered: NDArray[np.uint32],
) -> None:
    for k in range(len(runs)):
        ordered[free[runs[k]]] = inputs[k]
        free[runs[k]] += 1


@kernel
def sum_rows(
    ends: NDArray[np.int64],
    inputs: NDArray[np.uint32],
    table: NDArray[np.float32],
    outputs: int,
) -> NDArray[np.float32]:
    """Multiply `Ones` by `table` [inputs, WIDTH], giving [outputs, WIDTH]."""
    sums = np.zeros((outputs, WIDTH), np.float32)
    for first in range(0, len(ends) - 1, outputs):
        for output in range(outputs):
            run = first + output
            _add_rows(sums, output, table, inputs, ends[run], ends[run + 1])
    return sums


def _typed_add_rows(
    _context: Any, sums: Any, output: Any, table: Any, inputs: Any, start: Any, end: Any
) -> Any:
    """Emit `sums[output] += table[inputs[start:end]].sum(0)` on one wide vector.

    From a plain loop, the compiler stores and reloads the sum for every row.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row_type = ir.VectorType(ir.FloatType(), WIDTH)

        def data(place: int) -> Any:
            array_type = context.make_array(signature.args[place])
            return array_type(context, builder, arguments[place]).data

        def row(place: int, index: Any) -> Any:
            rows = builder.bitcast(data(place), row_type.as_pointer())
            return builder.gep(rows, [index])

        target, (first, last) = row(0, arguments[1]), arguments[4:]
        total = cgutils.alloca_once_value(builder, builder.load(target, align=4))
        with cgutils.for_range(builder, last, start=first) as loop:
            index = builder.load(builder.gep(data(3), [loop.index]))
            addend = builder.load(row(2, builder.zext(index, last.type)), align=4)
            builder.store(builder.fadd(builder.load(total), addend), total)
        builder.store(builder.load(total), target, align=4)

    return types.void(sums, output, table, inputs, start, end), emit


_add_rows: Any = intrinsic(_typed_add_rows)
