"""The fused CPU sweep as a torch function, so that training runs on it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from kinact_models.backends.cpu import sweep as kernels
from kinact_models.backends.cpu.products import pack
from kinact_models.network.cell import Cell, LayerOutput
from kinact_models.network.cell import sweep as definition
from kinact_models.store.config import CELL_BOUND


def sweep(cell: Cell, x: Tensor, h: Tensor, c: Tensor, link: bool) -> LayerOutput:
    """The same as `cell.sweep`, for float32 on the CPU."""
    variant = kernels.Variant(x.shape[1], link, cell.trust_gate, cell.trust_lambda, CELL_BOUND)
    weights = kernels.arrange(torch.cat, dict(cell.named_parameters()))
    return LayerOutput(*_Sweep.apply(variant, x, h, c, *weights))  # type: ignore[no-untyped-call]


def best_sweep(x: Tensor) -> Callable[..., LayerOutput]:
    """This one where it can take `x`, and else the definition."""
    return sweep if x.is_cpu and x.dtype == torch.float32 else definition


def _rows(tensor: Tensor) -> Any:
    return tensor.detach().view(-1, tensor.shape[-1]).numpy()


class _Sweep(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, variant: kernels.Variant, x: Tensor, h0: Tensor, c0: Tensor, *weights: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        x = x.contiguous()
        h, c = x.new_empty((len(x) + 1, *h0.shape)), x.new_empty((len(x) + 1, *c0.shape))
        h[0], c[0] = h0, c0
        z, trust = (
            x.new_empty((*x.shape[:3], kernels.BLOCKS * h.shape[-1])),
            x.new_empty(x.shape[:3]),
        )
        *matrices, bias = (weight.detach().numpy() for weight in weights)
        w_x, w_s, w_t = map(pack, matrices)
        kernels.forward(
            x=_rows(x),
            h=_rows(h),
            c=_rows(c),
            z=_rows(z),
            trust=trust.view(-1).numpy(),
            w_x=w_x,
            w_s=w_s,
            w_t=w_t,
            bias=bias[None],
            variant=variant,
        )
        ctx.save_for_backward(x, h, c, z, *weights[:3])
        ctx.variant = variant
        return h[1:], c[-1], trust

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, h, c, z, *matrices = ctx.saved_tensors
        d_outputs, d_last_cell, d_trust = gradients
        dx, dh, dc = torch.zeros_like(x), torch.empty_like(h), torch.zeros_like(c)
        dh[0] = 0
        dh[1:] = d_outputs
        dc[-1] = d_last_cell
        w_x, w_s, w_t = (pack(matrix.detach().numpy().T) for matrix in matrices)
        d_weights = [x.new_zeros(matrix.shape[::-1]) for matrix in matrices]
        d_bias = x.new_zeros(z.shape[-1])
        kernels.backward(
            x=_rows(x),
            z=_rows(z),
            h=_rows(h),
            c=_rows(c),
            dx=_rows(dx),
            dh=_rows(dh),
            dc=_rows(dc),
            dtrust=d_trust.contiguous().view(-1).numpy(),
            w_x=w_x,
            w_s=w_s,
            w_t=w_t,
            gradients=tuple(map(_rows, [*d_weights, d_bias])),
            variant=ctx.variant,
        )
        torch.autograd.graph.increment_version(z)  # a second pass must fail: the gates are gone
        return None, dx, dh[0], dc[0], *(each.T for each in d_weights), d_bias
