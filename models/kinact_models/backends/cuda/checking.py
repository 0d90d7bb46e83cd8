"""The Triton kernel is used for a model only once it has agreed with the CPU on this very GPU."""

import logging
from copy import deepcopy
from importlib.util import find_spec

import torch

from kinact_models.backends.trial import TOLERANCE
from kinact_models.network.network import Network, RunLayers
from kinact_models.store.config import FEATURES

_STEPS, _BODIES = 3, 20  # so that the state, a second tile and its padding are checked too

logger = logging.getLogger("kinact")


def checked_kernel(network: Network) -> RunLayers | None:
    """None where Triton fails, or is not there, as on Windows. The definition then serves."""
    if not find_spec("triton"):
        return None
    try:
        from kinact_models.backends.cuda.fused import FusedLayers

        layers = FusedLayers(network)
        if _agrees_with_the_cpu(network, layers):
            return layers
        cause = "its results differ from the CPU's"
    except Exception as error:  # Triton, its compilers and the driver each have errors of their own
        cause = str(error).strip().partition("\n")[0] or repr(error)
    logger.warning("The Triton kernel is not used, so the GPU is slower: %s", cause)
    return None


@torch.no_grad()
def _agrees_with_the_cpu(network: Network, layers: RunLayers) -> bool:
    shape = _STEPS, _BODIES, len(network.config.network.joints), FEATURES
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    state = network.initial_state(_BODIES)
    with torch.cuda.device_of(state):  # Triton launches on the current device
        logits, trust, _ = network(x.to(state.device), state, layers=layers)

    # Not `CpuEngine`, which rounds the weights of a wide model to 16 bits.
    on_cpu = deepcopy(network).cpu()
    expected = on_cpu(x, on_cpu.initial_state(_BODIES), definition=True)
    return all(
        torch.allclose(own.cpu(), right, rtol=TOLERANCE, atol=TOLERANCE)
        for own, right in [(logits, expected.logits), (trust, expected.trust)]
    )
