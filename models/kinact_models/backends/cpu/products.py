"""Small matrix products on weights that are packed once.

The link makes every joint wait for the one before, so the products are small, and a BLAS call
would spend its time on dispatch and on repacking the weights.
"""

from collections.abc import Callable
from itertools import product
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


class _Arguments:
    """Those of an intrinsic, for the code that emits its instructions."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self._context, self._builder, self._kinds = context, builder, signature.args
        self._values = values

    def address(self, array: int, *index: Any) -> Any:
        kind, value = self._kinds[array], self._values[array]
        return emit_address(self._context, self._builder, kind, value, *index)

    def element(self, array: int, down: Any, across: Any) -> Any:
        """Of a matrix, counted from the row and column that the argument after it holds."""
        corner = cgutils.unpack_tuple(self._builder, self._values[array + 1])
        return self.address(array, *map(self.plus, corner, (down, across)))

    def plus(self, value: Any, more: Any) -> Any:
        return self._builder.add(value, value.type(more) if isinstance(more, int) else more)


def _emit_sums(
    builder: Any, targets: dict[Any, Any], count: Any, factors: Callable[..., tuple[Any, Any]]
) -> None:
    """Add `count` products to the lanes at each target, keeping the sums in registers meanwhile.

    `factors(key, k)` gives a number's address and some lanes, for the kth product of that target.
    """
    sums = {
        key: cgutils.alloca_once_value(builder, emit_load(builder, target))
        for key, target in targets.items()
    }
    with cgutils.for_range(builder, count) as loop:
        for key, total in sums.items():
            address, lanes = factors(key, loop.index)
            term = builder.fmul(emit_broadcast(builder, builder.load(address)), lanes, flags=FUSE)
            builder.store(builder.fadd(builder.load(total), term, flags=FUSE), total)
    for key, target in targets.items():
        emit_store(builder, target, builder.load(sums[key]))


_PLACE = types.UniTuple(types.intp, 2)


def _tile(rows: int, panels: int) -> Any:
    """`out += a @ weight` for `rows` × `panels` lanes."""

    @intrinsic
    def tile(_: Any, out: Any, out_at: Any, a: Any, a_at: Any, weight: Any, panel: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            given = _Arguments(context, builder, signature, values)
            emit_weights = emit_load if weight.dtype == types.float32 else emit_load_halves

            def factors(key: tuple[int, int], k: Any) -> tuple[Any, Any]:
                r, p = key
                weights = given.address(4, given.plus(values[5], p), k, k.type(0))
                return given.element(2, r, k), emit_weights(builder, weights)

            keys = product(range(rows), range(panels))
            targets = {(r, p): given.element(0, r, p * LANES) for r, p in keys}
            shape = context.make_array(weight)(context, builder, values[4]).shape
            _emit_sums(builder, targets, builder.extract_value(shape, 1), factors)

        return types.void(out, _PLACE, a, _PLACE, weight, types.intp), emit

    return tile


_OUTER_ROWS = 16 if HAS_WIDE_REGISTERS else 4


@intrinsic
def _outer_tile(_: Any, out: Any, out_at: Any, a: Any, a_at: Any, b: Any, b_at: Any, n: Any) -> Any:
    """`out += a.T @ b` over `n` of their rows, for `_OUTER_ROWS` rows of lanes of `out`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        given = _Arguments(context, builder, signature, values)

        def factors(r: int, k: Any) -> tuple[Any, Any]:
            return given.element(2, k, r), emit_load(builder, given.element(4, k, 0))

        targets = {r: given.element(0, r, 0) for r in range(_OUTER_ROWS)}
        _emit_sums(builder, targets, values[6], factors)

    return types.void(out, _PLACE, a, _PLACE, b, _PLACE, types.intp), emit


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


@kernel
def add_outer_products(
    out: Floats, a: Floats, a_row: int, b: Floats, b_row: int, b_column: int, rows: int
) -> None:
    """`out += a[a_row:].T @ b[b_row:, b_column:]`, over `rows` rows: a weight's gradient."""
    for k in range(0, out.shape[1], LANES):
        for r in range(0, len(out), _OUTER_ROWS):
            _outer_tile(out, (r, k), a, (a_row, r), b, (b_row, b_column + k), rows)


@inlined
def copy_row(out: Floats, row: int, source: Floats, source_row: int) -> None:
    for k in range(0, out.shape[1], LANES):
        store(out, row, k, load(source, source_row, k))
