"""Serving on a CPU: the fused kernels, on buffers that are made once. It never loads torch."""

import numpy as np

from kinact_core.skeleton.joints import Floats, Ints
from kinact_models.backends.cpu import step, sweep
from kinact_models.backends.cpu.lanes import HAS_HALF_FLOATS
from kinact_models.backends.cpu.products import aligned
from kinact_models.backends.engine import Engine
from kinact_models.store.config import CELL_BOUND, PROGRESS_MARKS
from kinact_models.store.model_file import Model

MAX_BATCH = 24  # larger batches gain nothing, and would leave the cache
# From this many units on, a step waits for its weights to be read, so they are kept in 16 bits.
HALF_FLOATS_FROM = 96


class CpuEngine(Engine):
    device = "cpu"

    def __init__(self, model: Model) -> None:
        super().__init__(model, MAX_BATCH)
        network = model.config.network
        is_wide = network.hidden >= HALF_FLOATS_FROM
        dtype = np.float16 if is_wide and HAS_HALF_FLOATS else np.float32
        weights = step.packed_weights(network, model.weights, dtype)
        variant = sweep.Variant(
            visits=len(network.order),
            link=network.link,
            gated=network.trust_gate,
            bandwidth=network.trust_lambda,
            bound=CELL_BOUND,
        )
        self._constants = tuple(weights), tuple(variant)
        self._scratch = step.new_scratch(network, weights, MAX_BATCH)
        self._outputs = len(model.config.labels) + PROGRESS_MARKS
        # (row, layer, h or c, visit, unit)
        self._state = aligned((0, network.layers, 2, len(network.order), network.hidden))

    def _run(self, x: Floats, rows: Ints) -> tuple[Floats, Floats]:
        bodies, joints, _ = x.shape
        logits = np.empty((bodies, self._outputs), np.float32)
        trust = np.empty((bodies, joints), np.float32)
        step.step(x, rows, self._state, self._scratch, logits, trust, *self._constants)
        return logits, trust

    def _grow(self, rows: int) -> None:
        old, self._state = self._state, aligned((rows, *self._state.shape[1:]))
        self._state[: len(old)] = old

    def _clear(self, row: int) -> None:
        self._state[row] = 0
