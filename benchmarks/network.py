"""One network step and one training update against their peers, on one core, in one process."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from harness import machine, rival
from kinact_core.skeleton.joints import JOINTS
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.backends.engine import Engine
from kinact_models.network.network import Network
from kinact_models.store.config import FEATURES, ModelConfig, NetworkConfig
from kinact_models.store.model_file import find_model, load_model

Job = Callable[[], object]


def paper_size() -> Network:
    """49 joint steps, 2×128, and the 60 classes of NTU RGB+D."""
    labels = ("idle", *map(str, range(60)))
    return Network(ModelConfig(labels=labels, network=NetworkConfig(joints=JOINTS, hidden=128)))


def stepper(engine: Engine, bodies: int) -> Job:
    shape = bodies, len(engine.model.config.network.joints), FEATURES
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    slots = np.array([engine.new_slot() for _ in range(bodies)])
    return lambda: engine.run(x, slots)


def products(net: NetworkConfig, bodies: int) -> list[tuple[int, int, int]]:
    """Every matrix product of a step, each as one large one, as if no joint waited for another."""
    rows, d = bodies * len(net.order), net.hidden
    inners = [net.embedding + 2 * d] + [3 * d] * (net.layers - 1)
    return [(rows, inner, 6 * d) for inner in inners] + [(bodies, len(net.order) * d, net.head)]


def multiplying(name: str, shapes: list[tuple[int, int, int]]) -> dict[str, Job]:
    """With both BLAS libraries at hand, since which is faster depends on the processor."""
    made = {
        (m, k, n): (torch.randn(m, k), torch.randn(k, n), torch.empty(m, n))
        for m, k, n in set(shapes)
    }
    tensors = [made[shape] for shape in shapes]
    arrays = [[each.numpy() for each in three] for three in tensors]
    return {
        f"{name}/torch": lambda: [torch.mm(a, b, out=out) for a, b, out in tensors],
        f"{name}/numpy": lambda: [np.matmul(a, b, out=out) for a, b, out in arrays],
    }


def rival_steppers(bodies: int) -> dict[str, Job]:
    """As published, with and without oneDNN's convolutions, and rewritten."""

    def using(onednn: bool) -> Job:
        step = rival.stepper(rival.PublishedBlock, bodies)

        def run() -> None:
            torch.backends.mkldnn.enabled = onednn
            step()
            torch.backends.mkldnn.enabled = True

        return run

    rewritten = {"CoST-GCN* rewritten": rival.stepper(rival.RewrittenBlock, bodies)}
    return {f"CoST-GCN*/{onednn}": using(onednn) for onednn in (True, False)} | rewritten


def step(network: Network, bodies: int) -> dict[str, float]:
    """Seconds for kinact, and for each peer in its fastest form."""
    net = network.config.network
    x, state = torch.randn(1, bodies, len(net.joints), FEATURES), network.initial_state(bodies)
    jobs = {
        "kinact": stepper(CpuEngine(network.to_model("bench")), bodies),
        "eager torch": lambda: network(x, state, definition=True),
        **rival_steppers(bodies),
        **multiplying("the limit", products(net, bodies)),
    }
    with torch.inference_mode():
        return fastest(machine.race(jobs, rounds=5, seconds=0.2))


def training(network: Network, clips: int, cores: int = 1) -> dict[str, float]:
    """Forward and backward over 20 frames. Cores share the batch, as in the trainer, or for eager
    torch its operations, if that is faster."""
    x = torch.randn(20, clips, len(network.config.network.joints), FEATURES)

    def gradients(x: torch.Tensor, definition: bool, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)
        output = network(x, network.initial_state(x.shape[1]), definition=definition)
        torch.autograd.grad(
            output.logits.square().mean() + output.trust.mean(), [*network.parameters()]
        )
        torch.set_num_threads(1)

    with ThreadPoolExecutor(cores) as pool:

        def shared(definition: bool) -> Job:
            return lambda: [
                *pool.map(lambda part: gradients(part, definition, 1), x.chunk(cores, 1))
            ]

        jobs = {"kinact": shared(False), "eager torch/batch": shared(True)}
        jobs["eager torch/operations"] = lambda: gradients(x, True, cores)
        if cores == 1:
            jobs |= multiplying("the limit", products(network.config.network, clips) * 3 * len(x))
        return fastest(machine.race(jobs, rounds=3, seconds=0))


def fastest(times: dict[str, float]) -> dict[str, float]:
    """Of each peer's forms, which are named `PEER/FORM`."""
    best: dict[str, float] = {}
    for name, seconds in times.items():
        peer = name.partition("/")[0]
        best[peer] = min(seconds, best.get(peer, seconds))
    return best


def one_thread() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1, "blas")


def main() -> None:
    one_thread()
    shipped, paper = Network.from_model(load_model(find_model(None))), paper_size()
    print(f"{machine.describe()}; one thread")
    for title, measure, network, batch in (
        ("step, paper size, 1 body", step, paper, 1),
        ("step, paper size, 32 bodies", step, paper, 32),
        ("step, shipped model, 1 body", step, shipped, 1),
        ("step, shipped model, 32 bodies", step, shipped, 32),
        ("training, paper size, 8 clips", training, paper, 8),
        ("training, paper size, 32 clips", training, paper, 32),
        ("training, paper size, 32 clips, two cores", partial(training, cores=2), paper, 32),
    ):
        times = measure(network, batch)
        ours = times.pop("kinact")
        print(f"{title}: {ours * 1e3:.3f} ms")
        for peer, seconds in times.items():
            print(f"  {seconds / ours:7.2f}x  {peer} ({seconds * 1e3:.3f} ms)")
    print("CoST-GCN* is the more accurate on NTU RGB+D: 86.3% against 69.2%, cross-subject.")


if __name__ == "__main__":
    main()
