"""One step of every ST-LSTM layer as one Triton kernel. `network/cell.py` defines what it computes.

A program takes its own tile of bodies through every visit of every layer, so it waits for no other.
What it has computed goes through the GPU's memory, which lets it work on a few columns at a time,
however wide the network is.
"""

import triton
import triton.language as tl

TILE_BODIES = 16  # the fewest rows that a tensor core multiplies


@triton.jit(do_not_specialize=["bodies"])
def sweep(
    x,  # (visits, bodies, INPUTS)
    before,  # (LAYERS, h or c, visits, bodies, HIDDEN)
    after,  # the same, which it fills
    trust,  # (visits, bodies), which it fills with the first layer's mean τ
    weights,  # (LAYERS, input or spatial or temporal, WIDEST, 7 × HIDDEN)
    biases,  # (LAYERS, 7 × HIDDEN)
    bodies,
    bandwidth,
    bound,
    VISITS: tl.constexpr,
    LAYERS: tl.constexpr,
    INPUTS: tl.constexpr,
    HIDDEN: tl.constexpr,
    WIDEST: tl.constexpr,  # of INPUTS and HIDDEN
    LINK: tl.constexpr,
    GATED: tl.constexpr,
    TILE: tl.constexpr,
    COLUMNS: tl.constexpr,  # worked on at a time; it divides INPUTS and HIDDEN
):
    body = tl.program_id(0) * TILE + tl.arange(0, TILE)
    is_body = (body < bodies)[:, None]
    row = body.to(tl.int64)[:, None]
    columns = tl.arange(0, COLUMNS)[None, :]
    per_visit = bodies.to(tl.int64) * HIDDEN
    to_c = VISITS * per_visit  # from a place in h to the same in c
    per_matrix: tl.constexpr = WIDEST * 7 * HIDDEN

    for layer in tl.static_range(LAYERS):
        old = before + 2 * layer * to_c + row * HIDDEN
        new = after + 2 * layer * to_c + row * HIDDEN
        # One stage, or the compiler may load for a visit before the last one has stored.
        for visit in tl.range(0, VISITS, num_stages=1):
            temporal = old + visit * per_visit
            # The first visit's neighbour is the last of the step before: section 3.6's link.
            spatial = tl.where(visit > 0, new + (visit - 1) * per_visit, old + to_c - per_visit)
            has_spatial = is_body & ((visit > 0) | LINK)
            if layer == 0:
                below = x + (visit * bodies + row) * INPUTS
            else:
                below = new - 2 * to_c + visit * per_visit
            tau_sum = tl.zeros((TILE,), tl.float32)

            for first in range(0, HIDDEN, COLUMNS):
                units = first + columns
                w = weights + 3 * layer * per_matrix + units
                z = _biases(biases + layer * 7 * HIDDEN + units, HIDDEN, TILE, COLUMNS)
                z = _add_products(
                    z,
                    below,
                    is_body,
                    w,
                    INPUTS if layer == 0 else HIDDEN,
                    HIDDEN,
                    COLUMNS,
                    GATED,
                    True,
                )
                z = _add_products(
                    z, spatial, has_spatial, w + per_matrix, HIDDEN, HIDDEN, COLUMNS, GATED, False
                )
                z = _add_products(
                    z, temporal, is_body, w + 2 * per_matrix, HIDDEN, HIDDEN, COLUMNS, GATED, False
                )
                x_prime, i, f_s, f_t, o, u, p = z

                c_s = tl.load(spatial + to_c + units, has_spatial, 0.0)
                c_t = tl.load(temporal + to_c + units, is_body, 0.0)
                fresh = tl.sigmoid(i) * _tanh(u)  # (4)
                kept = tl.sigmoid(f_s) * c_s + tl.sigmoid(f_t) * c_t
                if GATED:
                    error = _tanh(p) - _tanh(x_prime)  # (7), (8)
                    tau = tl.exp(-bandwidth * error * error)  # (9)
                    c = tau * fresh + (1 - tau) * kept  # (10)
                    tau_sum += tl.sum(tau, 1)
                else:
                    c = fresh + kept  # (5)
                    tau_sum += COLUMNS
                c = tl.clamp(c, -bound, bound, tl.PropagateNan.ALL)
                tl.store(new + visit * per_visit + to_c + units, c, is_body)
                tl.store(new + visit * per_visit + units, tl.sigmoid(o) * _tanh(c), is_body)  # (6)

            if layer == 0:
                tl.store(trust + visit * bodies + body, tau_sum / HIDDEN, body < bodies)
            tl.debug_barrier()  # each thread next reads what others of this program have stored


@triton.jit
def _biases(first, HIDDEN: tl.constexpr, TILE: tl.constexpr, COLUMNS: tl.constexpr):
    zero = tl.zeros((TILE, COLUMNS), tl.float32)
    return (
        zero + tl.load(first),
        zero + tl.load(first + HIDDEN),
        zero + tl.load(first + 2 * HIDDEN),
        zero + tl.load(first + 3 * HIDDEN),
        zero + tl.load(first + 4 * HIDDEN),
        zero + tl.load(first + 5 * HIDDEN),
        zero + tl.load(first + 6 * HIDDEN),
    )


@triton.jit
def _add_products(
    z,
    rows,
    is_there,
    weights,
    WIDTH: tl.constexpr,  # of `rows`
    HIDDEN: tl.constexpr,
    COLUMNS: tl.constexpr,
    GATED: tl.constexpr,
    IS_INPUT: tl.constexpr,  # x' takes only the input, and p only the state
):
    x_prime, i, f_s, f_t, o, u, p = z
    for first in range(0, WIDTH, COLUMNS):
        inner = first + tl.arange(0, COLUMNS)
        a = tl.load(rows + inner[None, :], is_there, 0.0)
        w = weights + inner[:, None] * (7 * HIDDEN)
        i = _add_product(i, a, w + HIDDEN)
        f_s = _add_product(f_s, a, w + 2 * HIDDEN)
        f_t = _add_product(f_t, a, w + 3 * HIDDEN)
        o = _add_product(o, a, w + 4 * HIDDEN)
        u = _add_product(u, a, w + 5 * HIDDEN)
        if GATED and IS_INPUT:
            x_prime = _add_product(x_prime, a, w)
        elif GATED:
            p = _add_product(p, a, w + 6 * HIDDEN)
    return x_prime, i, f_s, f_t, o, u, p


@triton.jit
def _add_product(total, a, weights):
    """Three passes of a tensor core are as exact as float32, so a GPU decides as a CPU does."""
    return tl.dot(a, tl.load(weights), total, input_precision="tf32x3")


@triton.jit
def _tanh(x):
    return 2 * tl.sigmoid(2 * x) - 1
