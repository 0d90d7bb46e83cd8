"""The fused CPU sweep of one ST-LSTM layer, forward and backward, for training and serving.

It computes what `network/cell.py` defines, and is tested against that.

Arrays are C-contiguous float32 matrices with one row per (frame, visit, body), in that order.
`h` and `c` begin with the frame before. So with B bodies and V visits, row r of the input gives
row r + V·B of `h`, from its spatial neighbour B rows back and its temporal one V·B rows back.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kinact_core.skeleton.joints import Floats
from kinact_models.backends.cpu.lanes import (
    LANES,
    gaussian,
    inlined,
    kernel,
    less,
    load,
    maximum,
    minimum,
    sigmoid,
    store,
    sum_lanes,
    tanh,
)
from kinact_models.backends.cpu.products import add_outer_products, add_product, copy_row

ROWS_PER_BLOCK = 96  # rows of `z` that are worked on together, so that they stay in the cache

# A row of `z` has a block of `hidden` columns for each of the paper's x', i, fS, fT, o, u and p.
BLOCKS = 7
_X_PRIME, _I, _F_SPATIAL, _F_TEMPORAL, _O, _U, _P = range(BLOCKS)


def arrange(concatenate: Callable[..., Any], weights: dict[str, Any]) -> list[Any]:
    """A cell's weights by what they multiply: input, spatial, temporal, and the bias.

    Their rows follow the blocks of `z`. Works on numpy arrays and on tensors.
    """
    m, bias = weights["M.weight"], weights["M.bias"]
    d = len(m) // 5
    parts = [m[:, : -2 * d], m[:, -2 * d : -d], m[:, -d:]]
    if "Mp.weight" not in weights:
        return [*parts, concatenate([0 * bias[:d], bias, 0 * bias[:d]])]
    return [
        concatenate([weights["Mx.weight"], parts[0]]),
        concatenate([parts[1], weights["Mp.weight"][:, :d]]),
        concatenate([parts[2], weights["Mp.weight"][:, d:]]),
        concatenate([weights["Mx.bias"], bias, weights["Mp.bias"]]),
    ]


class Variant(NamedTuple):
    visits: int
    link: bool
    gated: bool  # by the trust gate
    bandwidth: float  # λ
    bound: float  # of the cell state


@inlined
def _cell(
    z: Floats, at: int, h: Floats, c: Floats, row: int, s: int, t: int, variant: Variant
) -> Any:
    """Equations 4 to 10 for one `row` of `h` and `c`. Returns its mean τ.

    `s` and `t` are the rows of its spatial and temporal neighbours; `s` is −1 if it has none.
    Row `at` of `z` comes with the gates' sums, and leaves with their values.
    """
    d = h.shape[1]
    total = np.float32(0)
    for k in range(0, d, LANES):
        for block in range(_I, _O + 1):
            store(z, at, block * d + k, sigmoid(load(z, at, block * d + k)))
    for block in range(BLOCKS):
        if block == _U or (variant.gated and block in (_X_PRIME, _P)):
            for k in range(block * d, (block + 1) * d, LANES):
                store(z, at, k, tanh(load(z, at, k)))
    for k in range(0, d, LANES):
        new = load(z, at, _I * d + k) * load(z, at, _U * d + k)
        old = load(z, at, _F_TEMPORAL * d + k) * load(c, t, k)
        if s >= 0:
            old = old + load(z, at, _F_SPATIAL * d + k) * load(c, s, k)
        if variant.gated:
            tau = gaussian(
                load(z, at, _P * d + k) - load(z, at, _X_PRIME * d + k), variant.bandwidth
            )
            total += sum_lanes(tau)
            new, old = tau * new, (1 - tau) * old
        store(c, row, k, maximum(minimum(new + old, variant.bound), -variant.bound))
    for k in range(0, d, LANES):
        store(h, row, k, load(z, at, _O * d + k) * tanh(load(c, row, k)))
    return total / d if variant.gated else 1.0


@kernel
def forward(
    x: Floats,
    h: Floats,
    c: Floats,
    z: Floats,
    trust: Floats,
    w_x: Floats,
    w_s: Floats,
    w_t: Floats,
    bias: Floats,
    variant: Variant,
) -> None:
    """Fill `h`, `c` and `trust`. A `z` with as many rows as `x` keeps the gates for `backward`."""
    d, frame = h.shape[1], len(h) - len(x)
    bodies = frame // variant.visits
    block = max(1, ROWS_PER_BLOCK // bodies) * bodies
    for base in range(0, len(x), frame):
        for first in range(base, base + frame, block):
            # What does not wait for the previous joint is one product for the whole block.
            rows = min(block, base + frame - first)
            shift = 0 if len(z) >= len(x) else first
            for r in range(first, first + rows):
                copy_row(z, r - shift, bias, 0)
            add_product(z, first - shift, 0 if variant.gated else d, x, first, 0, rows, w_x)
            add_product(z, first - shift, d, h, first, 0, rows, w_t)
            for visit in range(first, first + rows, bodies):
                has_neighbour = variant.link or visit > base
                if has_neighbour:
                    add_product(z, visit - shift, d, h, visit + frame - bodies, 0, bodies, w_s)
                for r in range(visit, visit + bodies):
                    s = r + frame - bodies if has_neighbour else -1
                    trust[r] = _cell(z, r - shift, h, c, r + frame, s, r, variant)


@inlined
def _cell_backward(
    z: Floats, c: Floats, dh: Floats, dc: Floats, dtau: float, row: int, s: int, t: int, v: Variant
) -> None:
    """Turn the gates in row `t` of `z` into their gradients, and pass `dc` to both neighbours."""
    d = c.shape[1]
    for k in range(0, d, LANES):
        i, f_s = load(z, t, _I * d + k), load(z, t, _F_SPATIAL * d + k)
        f_t, o, u = load(z, t, _F_TEMPORAL * d + k), load(z, t, _O * d + k), load(z, t, _U * d + k)
        cell, c_t = load(c, row, k), load(c, t, k)
        c_s = load(c, s, k) if s >= 0 else c_t * 0
        squashed, d_out = tanh(cell), load(dh, row, k)
        d_cell = load(dc, row, k) + d_out * o * (1 - squashed * squashed)
        d_new = d_old = d_cell = d_cell * less(cell * cell, v.bound * v.bound)
        if v.gated:
            x_prime, p = load(z, t, _X_PRIME * d + k), load(z, t, _P * d + k)
            tau = gaussian(p - x_prime, v.bandwidth)
            d_tau = d_cell * (i * u - f_s * c_s - f_t * c_t) + dtau
            d_error = d_tau * tau * (p - x_prime) * (-2 * v.bandwidth)
            store(z, t, _X_PRIME * d + k, d_error * (x_prime * x_prime - 1))
            store(z, t, _P * d + k, d_error * (1 - p * p))
            d_new, d_old = d_cell * tau, d_cell * (1 - tau)
        store(z, t, _I * d + k, d_new * u * i * (1 - i))
        store(z, t, _F_SPATIAL * d + k, d_old * c_s * f_s * (1 - f_s))
        store(z, t, _F_TEMPORAL * d + k, d_old * c_t * f_t * (1 - f_t))
        store(z, t, _O * d + k, d_out * squashed * o * (1 - o))
        store(z, t, _U * d + k, d_new * i * (1 - u * u))
        store(dc, t, k, load(dc, t, k) + d_old * f_t)
        if s >= 0:
            store(dc, s, k, load(dc, s, k) + d_old * f_s)


@kernel
def backward(
    x: Floats,
    z: Floats,
    h: Floats,
    c: Floats,
    dx: Floats,
    dh: Floats,
    dc: Floats,
    dtrust: Floats,
    w_x: Floats,
    w_s: Floats,
    w_t: Floats,
    gradients: tuple[Floats, Floats, Floats, Floats],
    variant: Variant,
) -> None:
    """Run `forward` in reverse, with the weights transposed before packing.

    `dh` and `dc` come with the gradients of the outputs, and leave with those of the frame before
    in their first rows. `dx` is added to, and `z` is replaced by its gradient. `gradients` are
    added to: those of the three weights as (inputs, outputs), and the bias's as one row.
    """
    dw_x, dw_s, dw_t, d_bias = gradients
    d, frame = c.shape[1], len(c) - len(z)
    bodies = frame // variant.visits
    block = max(1, ROWS_PER_BLOCK // bodies) * bodies
    for base in range(len(z) - frame, -1, -frame):
        for first in range(base + (frame - 1) // block * block, base - 1, -block):
            rows = min(block, base + frame - first)
            for visit in range(first + rows - bodies, first - 1, -bodies):
                has_neighbour = variant.link or visit > base
                for r in range(visit, visit + bodies):
                    s = r + frame - bodies if has_neighbour else -1
                    _cell_backward(z, c, dh, dc, dtrust[r] / d, r + frame, s, r, variant)
                if has_neighbour:
                    add_product(dh, visit + frame - bodies, 0, z, visit, d, bodies, w_s)
            add_product(dh, first, 0, z, first, d, rows, w_t)
            add_product(dx, first, 0, z, first, 0 if variant.gated else d, rows, w_x)

            add_outer_products(dw_x, x, first, z, first, 0 if variant.gated else d, rows)
            add_outer_products(dw_t, h, first, z, first, d, rows)
            alone = bodies if first == base and not variant.link else 0  # rows with no neighbour
            linked = first + alone
            add_outer_products(dw_s, h, linked + frame - bodies, z, linked, d, rows - alone)
            for r in range(first, first + rows):
                for k in range(0 if variant.gated else d, d + dw_t.shape[1], LANES):
                    store(d_bias, 0, k, load(d_bias, 0, k) + load(z, r, k))
