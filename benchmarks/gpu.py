"""The GPU path beside CoST-GCN*. With the argument `cpu` it only checks that this script runs."""

import sys

import torch

from harness import machine, rival
from kinact_models.backends.cuda.checking import checked_kernel
from kinact_models.backends.cuda.engine import TorchEngine
from kinact_models.backends.cuda.graphs import replayable
from kinact_models.store.config import FEATURES
from network import paper_size, stepper


def main() -> None:
    device = sys.argv[1] if sys.argv[1:] else "cuda"
    if device != "cpu" and not torch.cuda.is_available():
        print("There is no CUDA GPU here, so the GPU figures are left out.")
        return
    print(machine.describe() if device == "cpu" else torch.cuda.get_device_name(device))
    bodies, clips, frames = (8, 2, 20) if device == "cpu" else (1024, 100, 20)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # float32 on both sides
    network = paper_size().to(device).requires_grad_(False)
    layers = None if device == "cpu" else checked_kernel(network)
    print("The layers run on", "the Triton kernel" if layers else "torch's definition")
    x = torch.randn(frames, clips, len(network.config.network.joints), FEATURES, device=device)
    state, published = (
        network.initial_state(clips),
        rival.stepper(rival.PublishedBlock, bodies, device),
    )
    # The published form waits for the host in every block, so it cannot be a graph.
    rewritten = replayable(rival.stepper(rival.RewrittenBlock, bodies, device), device)
    whole = replayable(lambda: network(x, state, definition=True, layers=layers).logits, device)
    jobs = {  # each copies its result back, and so waits for the GPU
        "clips": lambda: whole().cpu(),
        "step": stepper(TorchEngine(network.to_model("bench"), device), bodies),
        "rival": lambda: published().cpu(),
        "rewritten": lambda: rewritten().cpu(),
    }
    times = machine.race(jobs, rounds=5, seconds=0.5)
    print(f"clips of {frames} frames, paper size, batch {clips}: {clips / times['clips']:.0f}/s")
    print(
        f"step, paper size, {bodies} bodies, with both copies: {times['step'] * 1e3:.2f} ms, "
        f"{times['rival'] / times['step']:.1f}x CoST-GCN*, "
        f"{times['rewritten'] / times['step']:.1f}x CoST-GCN* rewritten"
    )


if __name__ == "__main__":
    main()
