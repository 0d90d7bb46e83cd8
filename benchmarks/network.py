"""The fused CPU path against eager torch, which calls the cell once per joint step. One core."""

import torch

import machine
from kinact_core.joints import JOINTS
from kinact_models.config import FEATURES, ModelConfig, NetworkConfig
from kinact_models.cpu_engine import CpuEngine
from kinact_models.network import Network
from kinact_models.store import find_model, load_model


def step(network: Network, bodies: int) -> dict[str, float]:
    x = torch.randn(1, bodies, len(network.config.network.joints), FEATURES)
    state, engine = network.initial_state(bodies), CpuEngine(network.to_model("bench"))
    slots = [engine.new_slot() for _ in range(bodies)]
    frame, rows = x[0].numpy(), [slot.row for slot in slots]
    jobs = {
        "eager": lambda: network(x, state, definition=True),
        "fused": lambda: engine.run(frame, rows),
    }
    with torch.inference_mode():
        return machine.race(jobs, rounds=7, seconds=0.3)


def training(network: Network, clips: int, frames: int = 20) -> dict[str, float]:
    x = torch.randn(frames, clips, len(network.config.network.joints), FEATURES)

    def update(definition: bool) -> None:
        output = network(x, network.initial_state(clips), definition=definition)
        (output.logits.square().mean() + output.trust.mean()).backward()

    jobs = {"eager": lambda: update(True), "fused": lambda: update(False)}
    return machine.race(jobs, rounds=3, seconds=0)


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    shipped = Network.from_model(load_model(find_model(None)))
    size = NetworkConfig(joints=JOINTS, hidden=128)
    paper = Network(ModelConfig(labels=shipped.config.labels, network=size))
    print(f"{machine.describe()}; one thread")
    for name, measure, network, batch in (
        ("step, paper size, 1 body", step, paper, 1),
        ("step, paper size, 32 bodies", step, paper, 32),
        ("step, shipped model, 1 body", step, shipped, 1),
        ("training, paper size, 32 clips of 20 frames", training, paper, 32),
    ):
        eager, fused = measure(network, batch).values()
        print(f"{name}: {eager / fused:.1f}x; {eager * 1e3:.2f} ms against {fused * 1e3:.3f} ms")


if __name__ == "__main__":
    main()
