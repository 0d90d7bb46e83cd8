"""The Triton kernel without a GPU: run by Triton's interpreter, and compiled for real ones.

Triton chooses between the two when it is imported, so each check is a process of its own.
"""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch

from kinact_core.skeleton.joints import JOINTS
from kinact_models.backends.cuda.checking import checked_kernel
from kinact_models.network.network import Network
from kinact_models.store.config import FEATURES, ModelConfig, NetworkConfig

VARIANTS = [
    {"embedding": 32, "hidden": 64},
    {"embedding": 48, "hidden": 16, "link": False, "layers": 3, "trust_lambda": 3.0},
    {"embedding": 16, "hidden": 32, "trust_gate": False, "traversal": "chain", "layers": 1},
]
SHARED_BYTES = {86: 99 * 1024, 90: 227 * 1024}  # that a block may have


def network_of(**variant):
    torch.manual_seed(0)
    net = NetworkConfig(**{"joints": JOINTS[:2]} | variant)
    return Network(ModelConfig(labels=("idle", "a"), network=net)).requires_grad_(False)


def equals_the_definition():
    from kinact_models.backends.cuda.fused import FusedLayers

    for variant, bodies in zip(VARIANTS, (19, 1, 16), strict=True):
        network = network_of(**variant)
        x = torch.randn(2, bodies, 2, FEATURES)
        state = 4 * torch.randn_like(network.initial_state(bodies))  # which reaches the bound
        got = network(x, state, layers=FusedLayers(network))
        torch.testing.assert_close(got, network(x, state, definition=True), atol=2e-5, rtol=1e-4)


def is_used_only_if_it_agrees():
    from kinact_models.backends.cuda import fused

    network = network_of(**VARIANTS[2])
    assert isinstance(checked_kernel(network), fused.FusedLayers)
    fused.CELL_BOUND = 0.01
    assert checked_kernel(network) is None
    fused.kernel = None
    assert checked_kernel(network) is None


def compiles():
    import triton
    from triton.backends.compiler import GPUTarget

    from kinact_models.backends.cuda import fused, kernel

    constants = fused.FusedLayers(network_of(joints=JOINTS, hidden=128)).constants
    numbers = {"bodies": "i32", "bandwidth": "fp32", "bound": "fp32"}
    kinds = numbers | dict.fromkeys(constants, "constexpr")
    signature = {name: kinds.get(name, "*fp32") for name in kernel.sweep.arg_names}
    for capability, shared_bytes in SHARED_BYTES.items():
        source = triton.compiler.ASTSource(kernel.sweep, signature, constants)
        target = GPUTarget("cuda", capability, 32)
        compiled = triton.compile(source, target=target, options=fused.LAUNCH_OPTIONS)
        assert compiled.asm["cubin"] and "mma" in compiled.asm["ptx"]
        assert compiled.metadata.shared <= shared_bytes


@pytest.mark.skipif(not find_spec("triton"), reason="Triton is built for Linux alone")
@pytest.mark.parametrize("check", [equals_the_definition, is_used_only_if_it_agrees, compiles])
def test_the_kernel(check, tmp_path):
    settings = {"TRITON_INTERPRET": str(int(check is not compiles)), "TRITON_CACHE_DIR": tmp_path}
    subprocess.run(
        [sys.executable, __file__, check.__name__], env=os.environ | settings, check=True
    )


if __name__ == "__main__":
    globals()[sys.argv[1]]()
