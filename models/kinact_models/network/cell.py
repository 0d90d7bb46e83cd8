"""The ST-LSTM as Liu and others (2018) define it. The numbers are those of their equations.

A GPU trains with this, and the fused kernels are tested against it. A *frame* here is
the paper's: one step in time. Its spatial steps are *visits*, each to one joint.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kinact_models.store.config import CELL_BOUND


class LayerOutput(NamedTuple):
    h: Tensor  # (frames, visits, batch, hidden)
    c: Tensor  # (visits, batch, hidden), after the last frame
    trust: Tensor  # (frames, visits, batch): τ averaged over the units; 1 without the gate


class Cell(nn.Module):
    """One unit: joint j at frame t. The rows of `M` are i, fS, fT, o, u."""

    def __init__(self, inputs: int, hidden: int, trust_gate: bool, trust_lambda: float) -> None:
        super().__init__()
        self.trust_gate, self.trust_lambda = trust_gate, trust_lambda
        self.M = nn.Linear(inputs + 2 * hidden, 5 * hidden)
        if trust_gate:
            self.Mp = nn.Linear(2 * hidden, hidden)
            self.Mx = nn.Linear(inputs, hidden)
        # Larger than torch's default, under which the input fades away within two layers.
        nn.init.normal_(self.M.weight[:, :inputs], std=2.5 / inputs**0.5)

    def forward(
        self, x: Tensor, h_s: Tensor, c_s: Tensor, h_t: Tensor, c_t: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`_s` is from the previous joint and `_t` from the previous frame. Returns h, c and τ."""
        hidden = h_s.shape[-1]
        gates, u = self.M(torch.cat([x, h_s, h_t], -1)).split(4 * hidden, -1)
        i, f_s, f_t, o = gates.sigmoid().chunk(4, -1)  # (4)
        new, old = i * u.tanh(), f_s * c_s + f_t * c_t
        if self.trust_gate:
            p = self.Mp(torch.cat([h_s, h_t], -1)).tanh()  # (7)
            x_prime = self.Mx(x).tanh()  # (8)
            tau = torch.exp(-self.trust_lambda * (p - x_prime) ** 2)  # (9)
            c = tau * new + (1 - tau) * old  # (10)
        else:
            tau = torch.ones_like(new)
            c = new + old  # (5)
        c = c.clamp(-CELL_BOUND, CELL_BOUND)
        return o * c.tanh(), c, tau  # (6)


def sweep(cell: Cell, x: Tensor, h: Tensor, c: Tensor, link: bool) -> LayerOutput:
    """Run over `x` (frames, visits, batch, inputs) from `h` and `c` (visits, batch, hidden)."""
    hs, cs = list(h), list(c)
    zero = torch.zeros_like(hs[0])
    outputs, trust = [], []
    for frame in x:
        h_s, c_s = (hs[-1], cs[-1]) if link else (zero, zero)  # last-to-first link, section 3.6
        for j, joint in enumerate(frame):
            h_s, c_s, tau = cell(joint, h_s, c_s, hs[j], cs[j])
            hs[j], cs[j] = h_s, c_s
            outputs.append(h_s)
            trust.append(tau)
    shape = (*x.shape[:3], -1)
    return LayerOutput(
        torch.stack(outputs).view(shape), torch.stack(cs), torch.stack(trust).view(shape).mean(-1)
    )
