"""The solver's two inner loops, on blocks of eight numbers.

Its rows are a few dozen long, where the loops that numba vectorises by itself spend longer on
set-up and remainders than on sums. These need contiguous rows, padded with zeros to whole blocks.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WIDTH = 8
_BLOCK = ir.VectorType(ir.DoubleType(), WIDTH)
_FAST = ("contract", "reassoc")
_ROW = types.float64[::1]


@contextmanager
def _blocks(context: Any, builder: Any, rows: Any, start: Any, stop: Any) -> Iterator[list[Any]]:
    """Emit a loop over the blocks that cover ``start:stop``; yield each row's pointer."""
    data = [context.make_array(_ROW)(context, builder, row).data for row in rows]
    first = builder.and_(start, start.type(-WIDTH))
    with cgutils.for_range_slice(builder, first, stop, start.type(WIDTH)) as (index, _):
        yield [builder.bitcast(builder.gep(row, [index]), _BLOCK.as_pointer()) for row in data]


def _add_scaled(_: Any, target: Any, source: Any, scale: Any, start: Any, stop: Any) -> Any:
    """``target += scale * source`` on the blocks that cover ``start:stop``."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        factors = _BLOCK(None)
        for lane in range(WIDTH):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(lane))
        with _blocks(context, builder, arguments[:2], *arguments[3:]) as (changed, added):
            product = builder.fmul(builder.load(added, align=8), factors, flags=_FAST)
            total = builder.fadd(builder.load(changed, align=8), product, flags=_FAST)
            builder.store(total, changed, align=8)

    return types.void(_ROW, _ROW, types.float64, types.intp, types.intp), emit


def _inner(_: Any, left: Any, right: Any, start: Any, stop: Any) -> Any:
    """The inner product over the blocks that cover ``start:stop``."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums = cgutils.alloca_once_value(builder, _BLOCK([0.0] * WIDTH))
        with _blocks(context, builder, arguments[:2], *arguments[2:]) as pointers:
            product = builder.fmul(*(builder.load(row, align=8) for row in pointers), flags=_FAST)
            builder.store(builder.fadd(builder.load(sums), product, flags=_FAST), sums)
        block, width = builder.load(sums), WIDTH
        while width := width // 2:
            lanes = ir.VectorType(ir.IntType(32), WIDTH)([lane ^ width for lane in range(WIDTH)])
            block = builder.fadd(block, builder.shuffle_vector(block, block, lanes))
        return builder.extract_element(block, ir.IntType(32)(0))

    return types.float64(_ROW, _ROW, types.intp, types.intp), emit


add_scaled = intrinsic(_add_scaled)
inner = intrinsic(_inner)
