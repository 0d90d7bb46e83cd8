"""Serving on a torch device: the state stays there, and a step is one batch."""

import torch

from kinact_core.joints import Floats
from kinact_models.engine import Engine
from kinact_models.network import Network
from kinact_models.store import Model


class TorchEngine(Engine):
    def __init__(self, model: Model, device: str) -> None:
        super().__init__(model)
        self.device = device
        self._network = Network.from_model(model).to(device).requires_grad_(False)
        self._state = self._network.initial_state(0)

    def run(self, x: Floats, rows: list[int]) -> tuple[Floats, Floats]:
        index = torch.tensor(rows, device=self.device)
        frames = torch.from_numpy(x).to(self.device)[None]
        output = self._network(frames, self._state[:, :, :, index], definition=True)
        self._state[:, :, :, index] = output.state
        both = torch.cat([output.logits[0], output.trust[0]], dim=1).cpu().numpy()
        return both[:, : -x.shape[1]], both[:, -x.shape[1] :]

    def _grow(self, rows: int) -> None:
        more = self._network.initial_state(rows - self._state.shape[3])
        self._state = torch.cat([self._state, more], dim=3)

    def _clear(self, row: int) -> None:
        self._state[:, :, :, row] = 0
