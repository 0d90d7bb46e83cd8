"""Small matrix products on weights that are packed once.

The link makes every joint wait for the one before, so the products are small, and a BLAS call
would spend its time on dispatch and on repacking the weights.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from kinact_core.skeleton.joints import Floats
from kinact_models.backends.cpu.lanes import (
    FUSE,
    HAS_WIDE_REGISTERS,
    LANES,
    emit_address,
    emit_broadcast,
    emit_load,
    emit_load_halves,
    emit_store,
    inlined,
    intrinsic,
    kernel,
    load,
    store,
)

_CACHE_LINE_BYTES = 64


def aligned(shape: tuple[int, ...], dtype: type = np.float32) -> Floats:
    """An empty array that starts on a cache line, so that no load straddles two."""
    size = int(np.prod(shape))
    buffer: Floats = np.empty(size + _CACHE_LINE_BYTES, dtype)
    skip = -buffer.ctypes.data % _CACHE_LINE_BYTES // buffer.itemsize
    return buffer[skip : skip + size].reshape(shape)


def pack(weight: Floats, dtype: type = np.float32) -> Floats:
    """(outputs, inputs) as (outputs / 16, inputs, 16): the order that `add_product` reads."""
    padded = np.pad(weight, ((0, -len(weight) % LANES), (0, 0)))
    packed = aligned((len(padded) // LANES, weight.shape[1], LANES), dtype)
    packed[:] = padded.reshape(-1, LANES, weight.shape[1]).transpose(0, 2, 1)
    return packed.view(np.uint16) if dtype is np.float16 else packed


def _tile(rows: int, panels: int) -> Any:
    """`out += a @ weight` for `rows` × `panels` lanes, summed in registers."""

    @intrinsic
    def tile(_: Any, out: Any, out_at: Any, a: Any, a_at: Any, weight: Any, panel: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            def at(argument: int, *index: Any) -> Any:
                return emit_address(
                    context, builder, signature.args[argument], args[argument], *index
                )

            def plus(value: Any, number: int) -> Any:
                return builder.add(value, value.type(number))

            out_row, out_column = cgutils.unpack_tuple(builder, args[1])
            a_row, a_column = cgutils.unpack_tuple(builder, args[3])
            targets = {
                (r, p): at(0, plus(out_row, r), plus(out_column, p * LANES))
                for r in range(rows)
                for p in range(panels)
            }
            sums = {
                key: cgutils.alloca_once_value(builder, emit_load(builder, target))
                for key, target in targets.items()
            }
            emit_weights = emit_load if weight.dtype == types.float32 else emit_load_halves
            shape = context.make_array(weight)(context, builder, args[4]).shape
            with cgutils.for_range(builder, builder.extract_value(shape, 1)) as loop:
                k = loop.index
                for (r, p), total in sums.items():
                    left = builder.load(at(2, plus(a_row, r), builder.add(a_column, k)))
                    right = emit_weights(builder, at(4, plus(args[5], p), k, k.type(0)))
                    term = builder.fmul(emit_broadcast(builder, left), right, flags=FUSE)
                    builder.store(builder.fadd(builder.load(total), term, flags=FUSE), total)
            for key, target in targets.items():
                emit_store(builder, target, builder.load(sums[key]))

        place = types.UniTuple(types.intp, 2)
        return types.void(out, place, a, place, weight, types.intp), emit

    return tile


# A tile needs about twelve registers of sums to hide the latency of a multiply-add. Sixteen floats
# fill one register of AVX-512, and two of AVX2.
_PANELS = 2 if HAS_WIDE_REGISTERS else 1
_ROW_PANELS = 6 * _PANELS  # of a tile that has one row
_tile_of_6, _tile_of_4, _tile_of_2 = _tile(6, _PANELS), _tile(4, _PANELS), _tile(2, _PANELS)
_tile_of_1, _tile_1x4, _tile_1x1 = _tile(1, _ROW_PANELS), _tile(1, 4), _tile(1, 1)


@kernel
def add_product(
    out: Floats, row: int, column: int, a: Floats, a_row: int, a_column: int, rows: int, w: Floats
) -> None:
    """`out[row:, column:] += a[a_row:, a_column:] @ w` for `rows` rows.

    Every sum runs in the same order in every tile, so a body's result is the same in any batch.
    """
    sixes, pairs = rows - rows % 6, rows - rows % 2
    tiled = len(w) - len(w) % _PANELS
    for panel in range(0, tiled if pairs else 0, _PANELS):
        at = column + panel * LANES
        for r in range(0, sixes, 6):
            _tile_of_6(out, (row + r, at), a, (a_row + r, a_column), w, panel)
        if pairs - sixes == 4:
            _tile_of_4(out, (row + sixes, at), a, (a_row + sixes, a_column), w, panel)
        elif pairs - sixes == 2:
            _tile_of_2(out, (row + sixes, at), a, (a_row + sixes, a_column), w, panel)
    for r in range(pairs if tiled < len(w) else 0):
        _tile_1x1(out, (row + r, column + tiled * LANES), a, (a_row + r, a_column), w, tiled)

    if rows > pairs:
        last = (a_row + pairs, a_column)
        wide, fours = len(w) - len(w) % _ROW_PANELS, len(w) - len(w) % _ROW_PANELS % 4
        for panel in range(0, wide, _ROW_PANELS):
            _tile_of_1(out, (row + pairs, column + panel * LANES), a, last, w, panel)
        for panel in range(wide, fours, 4):
            _tile_1x4(out, (row + pairs, column + panel * LANES), a, last, w, panel)
        for panel in range(fours, len(w)):
            _tile_1x1(out, (row + pairs, column + panel * LANES), a, last, w, panel)


@inlined
def copy_row(out: Floats, row: int, source: Floats, source_row: int) -> None:
    for k in range(0, out.shape[1], LANES):
        store(out, row, k, load(source, source_row, k))
