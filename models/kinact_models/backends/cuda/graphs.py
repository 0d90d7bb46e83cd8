"""The torch definition made quick on a GPU, where launching its many small kernels is the cost."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn

from kinact_models.network.network import Network


def compile_cells(network: Network) -> None:
    """Fuse each cell's element-wise work. That takes Triton, which torch lacks on Windows."""
    if network.embed_bias.is_cuda and find_spec("triton"):
        for cell in network.cells:
            cell.compile(dynamic=True)


def _compiling() -> Any:
    """These settings are per thread, so they go wherever a graph is recorded.

    All cells share one cache of variants. With no C compiler, they warn and run uncompiled.
    """
    return torch._dynamo.config.patch(recompile_limit=64, suppress_errors=True)


@dataclass(frozen=True)
class _Replay:
    graph: "torch.cuda.CUDAGraph"
    work: Callable[[], Tensor]  # kept, since the graph reads the tensors that it holds
    output: Tensor

    def __call__(self) -> Tensor:
        self.graph.replay()
        return self.output


def replayable(work: Callable[[], Tensor], device: str) -> Callable[[], Tensor]:
    """On a GPU, `work` as one CUDA graph, which reads and writes the same tensors at each call.

    Recording runs `work` a few times. Elsewhere it comes back as it is.
    """
    if torch.device(device).type != "cuda":
        return work
    with torch.cuda.device(device), _compiling():
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):  # compiling and allocating must be over before the capture
            for _ in range(3):
                work()
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        # A new model is recorded on one thread while another serves the running streams.
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            output = work()

    return _Replay(graph, work, output)


class MixedPrecision(nn.Module):
    """The definition with its products in bfloat16. The state stays float32."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        # A graph cannot use autocast's cache of converted weights.
        with torch.autocast(x.device.type, torch.bfloat16, cache_enabled=False):
            return tuple(part.float() for part in self.network(x, state, definition=True))


def training_pass(network: Network, x: Tensor, state: Tensor) -> nn.Module:
    """The network for inputs like these: on a GPU, a graph forward and a graph backward."""
    if not x.is_cuda:
        return network
    compile_cells(network)
    torch.cuda.set_device(x.device)
    with _compiling():
        graphed: Any = torch.cuda.make_graphed_callables(
            MixedPrecision(network), (x.clone(), state.clone())
        )
    return graphed  # type: ignore[no-any-return]
