"""One whole step of the network in one call, since each call from Python costs a microsecond."""

from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.joints import Floats, Ints
from kinact_models.backends.cpu import ends, sweep
from kinact_models.backends.cpu.lanes import LANES, inlined, kernel, load, store
from kinact_models.backends.cpu.products import aligned, pack
from kinact_models.compiling import compiled
from kinact_models.store.config import FEATURES, NetworkConfig


class Weights(NamedTuple):
    """Packed for the kernels. The cells' fields have an entry for each layer."""

    order: Ints
    embed_weight: Floats
    embed_bias: Floats
    of_input: tuple[Floats, ...]
    spatial: tuple[Floats, ...]
    temporal: tuple[Floats, ...]
    cell_bias: tuple[Floats, ...]
    head_weight: Floats
    head_bias: Floats
    out_weight: Floats
    out_bias: Floats


def packed_weights(network: NetworkConfig, weights: dict[str, Floats], dtype: type) -> Weights:
    """`dtype` is that of the spatial weights, which each visit must read anew."""
    cells = [_arranged_cell(weights, layer) for layer in range(network.layers)]
    of_input, spatial, temporal, biases = zip(*cells, strict=True)
    head_by_visit = weights["head.weight"].reshape(network.head, -1, network.hidden)
    out_bias = weights["out.bias"]
    return Weights(
        order=np.array(network.order),
        embed_weight=_pack_each(weights["embed_weight"].transpose(0, 2, 1)),
        embed_bias=weights["embed_bias"].copy(),
        of_input=tuple(pack(matrix) for matrix in of_input),
        spatial=tuple(pack(matrix, dtype) for matrix in spatial),
        temporal=tuple(pack(matrix) for matrix in temporal),
        cell_bias=tuple(bias[None].copy() for bias in biases),
        head_weight=_pack_each(head_by_visit.transpose(1, 0, 2)),
        head_bias=weights["head.bias"][None].copy(),
        out_weight=pack(weights["out.weight"]),
        out_bias=np.pad(out_bias, (0, -len(out_bias) % LANES))[None].copy(),
    )


def new_scratch(network: NetworkConfig, weights: Weights, bodies: int) -> Floats:
    """Room for all that `step` works on, for up to this many bodies."""
    visits, hidden = len(network.order), network.hidden
    each_body = len(network.joints) * FEATURES + network.head + weights.out_bias.size
    each_body += visits * (network.embedding + network.layers * 4 * hidden + LANES)
    return aligned((bodies * each_body + sweep.ROWS_PER_BLOCK * sweep.BLOCKS * hidden,))


@compiled(error_model="numpy")
def step(
    x: Floats,
    rows: Ints,
    state: Floats,
    scratch: Floats,
    logits: Floats,
    trust: Floats,
    weights: tuple,  # type: ignore[type-arg]
    variant: tuple,  # type: ignore[type-arg]
) -> None:
    """Advance `rows` of `state` (row, layer, h or c, visit, unit) by `x`.

    It fills `logits` (bodies, outputs) and `trust` (bodies, joints). `weights` and `variant` come
    as plain tuples, whose type numba finds ten times as fast as that of a named one.
    """
    w, how = Weights(*weights), sweep.Variant(*variant)
    bodies, joints, _ = x.shape
    _, layers, _, visits, hidden = state.shape
    frame = visits * bodies

    by_joint, scratch = _take(scratch, joints * bodies, FEATURES)
    below, scratch = _take(scratch, frame, w.embed_bias.shape[1])
    z, scratch = _take(scratch, min(frame, sweep.ROWS_PER_BLOCK), sweep.BLOCKS * hidden)
    visit_trust, scratch = scratch[:frame], scratch[frame * LANES :]
    for body in range(bodies):
        _spread(x[body], by_joint, body, bodies)
    ends.embed(below, by_joint, w.order, w.embed_weight, w.embed_bias)

    for layer in range(layers):
        h, scratch = _take(scratch, 2 * frame, hidden)
        c, scratch = _take(scratch, 2 * frame, hidden)
        for body, row in enumerate(rows):
            _spread(state[row, layer, 0], h, body, bodies)
            _spread(state[row, layer, 1], c, body, bodies)
        cell = w.of_input[layer], w.spatial[layer], w.temporal[layer], w.cell_bias[layer]
        sweep.forward(below, h, c, z, visit_trust, *cell, how)
        for body, row in enumerate(rows):
            _collect(state[row, layer, 0], h, frame + body, bodies)
            _collect(state[row, layer, 1], c, frame + body, bodies)
        if layer == 0:
            _mean_over_visits(trust, visit_trust, w.order)
        below = h[frame:]

    middle, scratch = _take(scratch, bodies, w.head_bias.size)
    padded, scratch = _take(scratch, bodies, w.out_bias.size)
    ends.read_out(padded, middle, below, w.head_weight, w.head_bias, w.out_weight, w.out_bias)
    for body, output in np.ndindex(logits.shape):
        logits[body, output] = padded[body, output]


@compiled()
def _take(scratch: Floats, rows: int, columns: int) -> tuple[Floats, Floats]:
    """A matrix from the start of `scratch`, and the rest."""
    return scratch[: rows * columns].reshape(rows, columns), scratch[rows * columns :]


@inlined
def _spread(own: Floats, batch: Floats, first: int, bodies: int) -> None:
    """Copy one body's rows into every `bodies`th row of the batch, from `first` on."""
    for r in range(len(own)):
        for k in range(0, own.shape[1], LANES):
            store(batch, first + r * bodies, k, load(own, r, k))


@inlined
def _collect(own: Floats, batch: Floats, first: int, bodies: int) -> None:
    """The reverse of `_spread`."""
    for r in range(len(own)):
        for k in range(0, own.shape[1], LANES):
            store(own, r, k, load(batch, first + r * bodies, k))


@kernel
def _mean_over_visits(trust: Floats, visit_trust: Floats, order: Ints) -> None:
    bodies, joints = trust.shape
    for joint in range(joints):
        visits = 0
        for body in range(bodies):
            trust[body, joint] = 0
        for visit in range(len(order)):
            if order[visit] == joint:
                visits += 1
                for body in range(bodies):
                    trust[body, joint] += visit_trust[visit * bodies + body]
        for body in range(bodies):
            trust[body, joint] /= visits


def _arranged_cell(weights: dict[str, Floats], layer: int) -> list[Floats]:
    prefix = f"cells.{layer}."
    own = {key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)}
    return sweep.arrange(np.concatenate, own)


def _pack_each(matrices: Floats) -> Floats:
    packed = pack(matrices.reshape(-1, matrices.shape[-1]))
    return packed.reshape(len(matrices), -1, *packed.shape[1:])
