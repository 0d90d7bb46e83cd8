"""The whole network in torch: an embedding per joint, stacked ST-LSTM layers, and a head."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kinact_models.backends.cpu import fused
from kinact_models.network import cell
from kinact_models.store.config import FEATURES, PROGRESS_MARKS, ModelConfig
from kinact_models.store.model_file import Model


class Output(NamedTuple):
    logits: Tensor  # (frames, batch, labels + PROGRESS_MARKS)
    trust: Tensor  # (frames, batch, joints): the first layer's τ, over units and visits
    state: Tensor  # (layers, 2, visits, batch, hidden): h and c after the last frame


class Layers(NamedTuple):
    h: Tensor  # (frames, visits, batch, hidden), of the last layer
    trust: Tensor  # (frames, visits, batch), of the first
    state: Tensor


RunLayers = Callable[[Tensor, Tensor], Layers]  # from the embedded input and the state


class CellOutput(NamedTuple):
    h: Tensor  # (frames, batch, visits × hidden), of the last layer
    trust: Tensor
    state: Tensor


class Network(nn.Module):
    order: Tensor
    mean_over_visits: Tensor  # (visits, joints)

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        net = config.network
        joints, visits = len(net.joints), len(net.order)
        self.embed_weight = nn.Parameter(torch.randn(joints, FEATURES, net.embedding) / 4)
        self.embed_bias = nn.Parameter(torch.randn(joints, net.embedding) / 10)
        self.cells = nn.ModuleList(
            cell.Cell(inputs, net.hidden, net.trust_gate, net.trust_lambda)
            for inputs in [net.embedding] + [net.hidden] * (net.layers - 1)
        )
        self.head = nn.Linear(visits * net.hidden, net.head)
        self.out = nn.Linear(net.head, len(config.labels) + PROGRESS_MARKS)
        self.register_buffer("order", torch.tensor(net.order), persistent=False)
        visited = nn.functional.one_hot(self.order).float()
        self.register_buffer("mean_over_visits", visited / visited.sum(0), persistent=False)

    @classmethod
    def from_model(cls, model: Model) -> "Network":
        network = cls(model.config)
        network.load(model)
        return network.eval()

    def load(self, model: Model) -> None:
        """Take the weights and the thresholds of a model of the same shape."""
        self.load_state_dict({key: torch.tensor(value) for key, value in model.weights.items()})
        self.config = model.config

    def to_model(self, name: str) -> Model:
        weights = {key: value.cpu().numpy().copy() for key, value in self.state_dict().items()}
        return Model(name, self.config, weights)

    def initial_state(self, batch: int) -> Tensor:
        net = self.config.network
        return self.embed_bias.new_zeros(net.layers, 2, len(self.order), batch, net.hidden)

    def forward(
        self, x: Tensor, state: Tensor, *, definition: bool = False, layers: RunLayers | None = None
    ) -> Output:
        """`x` is (frames, batch, joints, FEATURES).

        `definition` turns the fused CPU sweep off, and `layers` takes the place of `run_layers`.
        """
        cells = self.run_cells(x, state, definition=definition, layers=layers)
        return Output(self.out(self.head(cells.h).relu()), cells.trust, cells.state)

    def run_cells(
        self, x: Tensor, state: Tensor, *, definition: bool = False, layers: RunLayers | None = None
    ) -> CellOutput:
        """Everything before the head."""
        h = torch.einsum("tbjf,jfe->tjbe", x, self.embed_weight) + self.embed_bias[:, None]
        h = h.relu().index_select(1, self.order)
        h, trust, state = layers(h, state) if layers else self.run_layers(h, state, definition)
        return CellOutput(
            h=h.transpose(1, 2).flatten(2),
            trust=trust.transpose(1, 2) @ self.mean_over_visits,
            state=state,
        )

    def run_layers(self, h: Tensor, state: Tensor, definition: bool) -> Layers:
        sweep = cell.sweep if definition else fused.best_sweep(h)
        outputs = []
        for unit, (h0, c0) in zip(self.cells, state, strict=True):
            assert isinstance(unit, cell.Cell)
            outputs.append(sweep(unit, h, h0, c0, self.config.network.link))
            h = outputs[-1].h
        after = torch.stack([torch.stack([output.h[-1], output.c]) for output in outputs])
        return Layers(h, outputs[0].trust, after)
