"""Serving on a GPU: the state stays there, and a step is a copy in, a graph and a copy out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kinact_core.skeleton.joints import Floats, Ints
from kinact_models.backends.cuda.graphs import compile_cells, replayable
from kinact_models.backends.engine import Engine
from kinact_models.network.network import Network
from kinact_models.store.config import FEATURES
from kinact_models.store.model_file import Model

BATCH_SIZES = (4, 16, 64, 256, 1024)  # a graph has fixed shapes, so a batch is padded to one
_SPARE_ROW = 0  # of the state: where padding reads and writes. A slot's row n is row n + 1 here.
# A body's input is its features, then these two columns. So one copy takes it all to the GPU.
_ROW_COLUMN = -2  # its row of the state
_CARRY_COLUMN = -1  # 1 to go on from that state, or 0 to start afresh


class _Graph(NamedTuple):
    """The graph of one batch size, and the input that it reads."""

    on_host: Tensor
    on_device: Tensor
    run: Callable[[], Tensor]


class TorchEngine(Engine):
    """The same code runs on a CPU, without graphs, and that is how it is tested."""

    def __init__(
        self, model: Model, device: str, batch_sizes: tuple[int, ...] = BATCH_SIZES
    ) -> None:
        super().__init__(model, max_batch=batch_sizes[-1])
        self.device, self._sizes = device, batch_sizes
        self._network = Network.from_model(model).to(device).requires_grad_(False)
        compile_cells(self._network)
        self._state = self._network.initial_state(0)
        self._fresh: set[int] = set()
        self._graphs: dict[int, _Graph] = {}
        self._grow(2 * batch_sizes[-1])  # ample, because growing has to record every graph again

    def _run(self, x: Floats, rows: Ints) -> tuple[Floats, Floats]:
        count, joints = x.shape[:2]
        graph = self._graphs[next(size for size in self._sizes if size >= count)]
        packed = graph.on_host.numpy()
        packed[:count, :_ROW_COLUMN] = x.reshape(count, -1)
        packed[:count, _ROW_COLUMN] = np.add(rows, 1)
        packed[:count, _CARRY_COLUMN] = [row not in self._fresh for row in rows.tolist()]
        packed[count:, _ROW_COLUMN] = _SPARE_ROW
        packed[count:, _CARRY_COLUMN] = 0
        self._fresh.difference_update(rows.tolist())
        graph.on_device.copy_(graph.on_host, non_blocking=True)
        logits_and_trust = graph.run()[:count].cpu().numpy()
        return logits_and_trust[:, :-joints].copy(), logits_and_trust[:, -joints:].copy()

    def _advance(self, state: Tensor, packed: Tensor) -> Tensor:
        x = packed[:, :_ROW_COLUMN].reshape(1, len(packed), -1, FEATURES)
        rows = packed[:, _ROW_COLUMN].long()
        carry = packed[:, _CARRY_COLUMN:] > 0
        output = self._network(x, state.index_select(3, rows).where(carry, 0), definition=True)
        state.index_copy_(3, rows, output.state)
        return torch.cat([output.logits[0], output.trust[0]], dim=1)

    def _grow(self, rows: int) -> None:
        if (more := rows + 1 - self._state.shape[3]) <= 0:
            return
        state = torch.cat([self._state, self._network.initial_state(more)], dim=3)
        width = len(self.model.config.network.joints) * FEATURES + 2
        graphs = {}
        for size in self._sizes:
            on_host = torch.zeros(size, width, pin_memory=state.is_cuda)
            on_device = torch.zeros(size, width, device=self.device)  # so recording is all padding
            run = replayable(partial(self._advance, state, on_device), self.device)
            graphs[size] = _Graph(on_host, on_device, run)
        self._state, self._graphs = state, graphs  # together, in case the GPU's memory runs out

    def _clear(self, row: int) -> None:
        self._fresh.add(row)
