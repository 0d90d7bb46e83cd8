"""Serving on a GPU: the state stays there, and a step is a copy in, a graph and a copy out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from kinact_core.skeleton.joints import Floats, Ints
from kinact_models.backends.cuda.checking import checked_kernel
from kinact_models.backends.cuda.graphs import compile_cells, replayable
from kinact_models.backends.engine import Engine, Outputs
from kinact_models.network.network import Network
from kinact_models.store.config import FEATURES
from kinact_models.store.model_file import Model

BATCH_SIZES = (4, 16, 64, 256, 1024)  # a graph has fixed shapes, so a batch is padded to one
# Row 0 of the state is spare, for padding to read and write. So a slot n is row n + 1 here.
# A body's input is its features, then these two columns. So one copy takes it all to the GPU.
_ROW_COLUMN = -2  # its row of the state
_CARRY_COLUMN = -1  # 1 to go on from that state, or 0 to start afresh


class _Graph(NamedTuple):
    """The graph of one batch size, and the input that it reads."""

    packed: Tensor
    run: Callable[[], Tensor]


class TorchEngine(Engine):
    """The same code runs on a CPU, without graphs, and that is how it is tested."""

    def __init__(
        self, model: Model, device: str, batch_sizes: tuple[int, ...] = BATCH_SIZES
    ) -> None:
        super().__init__(model, max_batch=batch_sizes[-1])
        self.device, self._sizes = device, batch_sizes
        self._network = Network.from_model(model).to(device).requires_grad_(False)
        self.works_in_background = self._network.embed_bias.is_cuda
        self._layers = checked_kernel(self._network) if self.works_in_background else None
        if self._layers is None:
            compile_cells(self._network)
        self._state = self._network.initial_state(0)
        self._fresh: set[int] = set()
        self._graphs: dict[int, _Graph] = {}
        self._done: torch.cuda.Event | None = None  # with the step that was started last
        self._grow(2 * batch_sizes[-1])  # ample, because growing has to record every graph again

    def wait(self) -> None:
        if done := self._done:
            done.synchronize()

    def _run(self, x: Floats, rows: Ints) -> Outputs:
        count, joints = x.shape[:2]
        graph = self._graphs[next(size for size in self._sizes if size >= count)]
        # Each step has its own memory on the host, as the GPU may not be done with the last one's.
        on_host = self._on_host(graph.packed.shape)
        packed = on_host.numpy()
        packed[:count, :_ROW_COLUMN] = x.reshape(count, -1)
        packed[:count, _ROW_COLUMN] = rows + 1
        packed[:count, _CARRY_COLUMN] = [row not in self._fresh for row in rows.tolist()]
        packed[count:] = 0  # padding reads and writes the spare row
        self._fresh.difference_update(rows.tolist())
        graph.packed.copy_(on_host, non_blocking=True)

        logits_and_trust = graph.run()[:count]
        back = self._on_host(logits_and_trust.shape).copy_(logits_and_trust, non_blocking=True)
        if self.works_in_background:
            self._done = torch.cuda.current_stream(self.device).record_event()
        return back.numpy()[:, :-joints], back.numpy()[:, -joints:]

    def _on_host(self, shape: torch.Size) -> Tensor:
        return torch.empty(shape, pin_memory=self.works_in_background)

    def _advance(self, state: Tensor, packed: Tensor) -> Tensor:
        x = packed[:, :_ROW_COLUMN].reshape(1, len(packed), -1, FEATURES)
        rows = packed[:, _ROW_COLUMN].long()
        carry = packed[:, _CARRY_COLUMN:] > 0
        before = state.index_select(3, rows).where(carry, 0)
        output = self._network(x, before, definition=True, layers=self._layers)
        state.index_copy_(3, rows, output.state)
        return torch.cat([output.logits[0], output.trust[0]], dim=1)

    def _grow(self, rows: int) -> None:
        if (more := rows + 1 - self._state.shape[3]) <= 0:
            return
        state = torch.cat([self._state, self._network.initial_state(more)], dim=3)
        width = len(self.model.config.network.joints) * FEATURES + 2
        graphs = {}
        for size in self._sizes:
            on_device = torch.zeros(size, width, device=self.device)  # so recording is all padding
            run = replayable(partial(self._advance, state, on_device), self.device)
            graphs[size] = _Graph(on_device, run)
        self._state, self._graphs = state, graphs  # together, in case the GPU's memory runs out

    def _clear(self, row: int) -> None:
        self._fresh.add(row)
