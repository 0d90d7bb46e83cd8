"""A network's layers on the Triton kernel, for serving: one launch a step."""

import math
from typing import Any

import torch
from torch import Tensor

from kinact_models.backends.cpu.sweep import BLOCKS, arrange
from kinact_models.backends.cuda import kernel
from kinact_models.network.network import Layers, Network
from kinact_models.store.config import CELL_BOUND

_MAX_COLUMNS = 32
LAUNCH_OPTIONS = {"num_warps": 4, "num_stages": 2}


class FusedLayers:
    """It takes the place of `Network.run_layers`, and has no gradient."""

    def __init__(self, network: Network) -> None:
        net = network.config.network
        hidden, widest = net.hidden, max(net.embedding, net.hidden)
        self._bandwidth = net.trust_lambda
        self._weights = network.embed_bias.new_zeros(net.layers, 3, widest, BLOCKS * hidden)
        self._biases = network.embed_bias.new_zeros(net.layers, BLOCKS * hidden)
        for layer, cell in enumerate(network.cells):
            *matrices, bias = arrange(torch.cat, cell.state_dict())
            self._biases[layer] = bias
            for part, matrix in enumerate(matrices):
                outputs, inputs = matrix.shape
                first = 0 if part == 0 and net.trust_gate else hidden  # only an input gives x'
                self._weights[layer, part, :inputs, first : first + outputs] = matrix.T
        self.constants: dict[str, Any] = {
            "VISITS": len(net.order),
            "LAYERS": net.layers,
            "INPUTS": net.embedding,
            "HIDDEN": hidden,
            "WIDEST": widest,
            "LINK": net.link,
            "GATED": net.trust_gate,
            "TILE": kernel.TILE_BODIES,
            "COLUMNS": math.gcd(net.embedding, hidden, _MAX_COLUMNS),
        }

    def __call__(self, x: Tensor, state: Tensor) -> Layers:
        frames, visits, bodies, _ = x.shape
        trust = x.new_empty(frames, visits, bodies)
        outputs = []
        for own_x, own_trust in zip(x.contiguous(), trust, strict=True):
            before, state = state.contiguous(), state.new_empty(state.shape)
            kernel.sweep[(math.ceil(bodies / kernel.TILE_BODIES),)](
                x=own_x,
                before=before,
                after=state,
                trust=own_trust,
                weights=self._weights,
                biases=self._biases,
                bodies=bodies,
                bandwidth=self._bandwidth,
                bound=float(CELL_BOUND),
                **self.constants,
                **LAUNCH_OPTIONS,
            )
            outputs.append(state[-1, 0])
        return Layers(h=torch.stack(outputs), trust=trust, state=state)
