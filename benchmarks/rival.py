"""CoST-GCN*, of Hedegaard and others, "Continual Spatio-Temporal Graph Convolutional Networks".

It is built on its authors' `continual-inference`, with random weights, and stripped for speed:
batch normalisation is taken as folded into the weights, the three partitions of a graph
convolution are one product, and the classifier's pooling over time is left out.
"""

from collections.abc import Callable

import continual as co
import torch
from torch import Tensor, nn

CHANNELS = [3] + [64] * 4 + [128] * 3 + [256] * 3
KERNEL, JOINTS, PARTITIONS = 9, 25, 3


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.adjacency = nn.Parameter(torch.rand(JOINTS, PARTITIONS * JOINTS) / JOINTS)
        self.spatial = nn.Parameter(torch.randn(outputs, inputs * PARTITIONS) / inputs)
        self.resize = (
            nn.Parameter(torch.randn(outputs, inputs) / inputs) if inputs != outputs else None
        )
        self.temporal = co.Conv2d(outputs, outputs, (KERNEL, 1), padding=(KERNEL - 1, 0))
        self.delay = co.Delay(KERNEL // 2)

    def forward(self, x: Tensor) -> Tensor:
        """One step: (bodies, channels, joints)."""
        residual = x if self.resize is None else self.resize @ x
        spatial = self.spatial @ (x @ self.adjacency).view(len(x), -1, JOINTS)
        out, late = (
            self.temporal.forward_step((spatial + residual).relu_()),
            self.delay.forward_step(residual),
        )
        return (out if late is None else out + late).relu_()


def stepper(bodies: int, device: str = "cpu") -> Callable[[], Tensor]:
    """A function that advances that many bodies by one frame. Call it under `inference_mode`."""
    blocks = nn.Sequential(*map(Block, CHANNELS, CHANNELS[1:])).to(device).eval()
    classifier = nn.Linear(CHANNELS[-1], 60).to(device)
    x = torch.randn(bodies, CHANNELS[0], JOINTS, device=device)
    return lambda: classifier(blocks(x).mean(-1))


def products(bodies: int) -> list[tuple[int, int, int]]:
    """The (rows, inner, columns) of the large matrix products that one step needs."""
    rows = bodies * JOINTS
    pairs = list(zip(CHANNELS, CHANNELS[1:], strict=False))  # noqa: RUF007
    return [(rows, PARTITIONS * a, b) for a, b in pairs] + [(rows, KERNEL * b, b) for _, b in pairs]
