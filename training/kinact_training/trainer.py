"""The training loop: truncated backpropagation over streams whose state is carried on."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from torch.nn import functional

from kinact_core.errors import BadRecording
from kinact_core.messages import IDLE
from kinact_models.config import PROGRESS_MARKS, ModelConfig
from kinact_models.graphs import training_pass
from kinact_models.network import Network, Output
from kinact_models.store import Model
from kinact_training.batches import Batch, batches
from kinact_training.recipe import Recipe
from kinact_training.segments import Segment
from kinact_training.streams import StreamMaker

_STREAMS_PER_THREAD = 12  # fewer, and a thread's products are too small to pay


def train(
    segments: list[Segment],
    recipe: Recipe,
    *,
    init: Model | None = None,
    device: str = "cpu",
    seed: int = 0,
    report: Callable[[int, float, Network], None] = lambda *_: None,
) -> Network:
    """After each update, `report` gets their number so far, the loss and the network."""
    actions = sorted({segment.label for segment in segments} - {IDLE})
    if not actions:
        raise BadRecording("no labelled action: expected NAME.labels.csv files, or LABEL/FILE")
    torch.manual_seed(seed)
    network = _new_network((IDLE, *actions), recipe, init).to(device)
    config, schedule = network.config, recipe.schedule
    parameters = list(network.parameters())
    optimiser = torch.optim.AdamW(parameters, weight_decay=schedule.weight_decay, betas=(0.9, 0.98))
    maker = StreamMaker(segments, config.labels, config.rate_hz, recipe.augmentation)

    # The sweep cannot be split across cores, but the batch can: each thread takes some streams.
    cores = torch.get_num_threads()
    threads = max(1, min(cores, schedule.streams // _STREAMS_PER_THREAD)) if device == "cpu" else 1
    seeds = [(seed, lane) for lane in range(schedule.streams)]
    shares = [
        _gradients(network, batches(maker, config, recipe, seeds[at::threads]), recipe, device)
        for at in range(threads)
    ]
    with ThreadPoolExecutor(threads, initializer=_prepare_thread) as pool:
        for update in range(schedule.updates):
            losses, gradients = zip(*pool.map(next, shares), strict=True)
            for parameter, *parts in zip(parameters, *gradients, strict=True):
                parameter.grad = sum(parts[1:], parts[0])
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            done = (update + 1) / schedule.updates
            shape = min(done / 0.05, 0.01 + math.cos(math.pi / 2 * done) ** 2)
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * shape
            optimiser.step()
            report(update + 1, sum(losses), network)
    torch.set_num_threads(cores)
    return network.eval()


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # fading gradients would be very slow on some processors


def _new_network(labels: tuple[str, ...], recipe: Recipe, init: Model | None) -> Network:
    """With `init`, its shape and weights, and its output for each label that it shares."""
    source = init.config if init else recipe
    config = ModelConfig(
        labels=labels, rate_hz=source.rate_hz, network=source.network, decision=recipe.decision
    )
    network = Network(config)
    if init:
        weights = {key: torch.tensor(value) for key, value in init.weights.items()}
        for key in ("out.weight", "out.bias"):
            old, weights[key] = weights[key], network.state_dict()[key]
            weights[key][-PROGRESS_MARKS:] = old[-PROGRESS_MARKS:]
            for at, label in enumerate(labels):
                if label in init.config.labels:
                    weights[key][at] = old[init.config.labels.index(label)]
        network.load_state_dict(weights)
    return network


def _gradients(
    network: Network, source: Iterator[Batch], recipe: Recipe, device: str
) -> Iterator[tuple[float, tuple[Tensor, ...]]]:
    state, forward = network.initial_state(1), None
    for batch in source:
        batch = Batch(*(part.to(device) for part in batch))
        state = state * batch.carry.T
        forward = forward or training_pass(network, batch.x, state)
        output = Output(*forward(batch.x, state))
        state = output.state.detach()
        loss = _loss(output, batch, recipe.schedule.trust_loss) / recipe.schedule.streams
        yield loss.item(), torch.autograd.grad(loss, list(network.parameters()))


def _loss(output: Output, batch: Batch, trust_weight: float) -> Tensor:
    """Summed over streams, averaged over frames."""
    scores, marks = output.logits[..., :-PROGRESS_MARKS], output.logits[..., -PROGRESS_MARKS:]
    acting = batch.labels > 0
    # An action's first and last moments look like rest, so they count for less.
    edge = torch.minimum(batch.progress / 0.15, (1 - batch.progress) / 0.05).clamp(0.15, 1)
    labels = functional.cross_entropy(
        scores.transpose(1, 2), batch.labels, reduction="none", label_smoothing=0.01
    ) * torch.where(acting, edge, 1)

    places = torch.arange(PROGRESS_MARKS, device=marks.device)
    wanted = (1 - (batch.progress[..., None] * (PROGRESS_MARKS - 1) - places).abs()).clamp(min=0)
    progress = -(wanted * marks.log_softmax(-1)).sum(-1) * acting

    # Left alone, the gate does not come to mean trust. This asks it to close on bad joints.
    trust = functional.binary_cross_entropy_with_logits(
        12 * (0.5 - output.trust), batch.bad, reduction="none"
    ) * (1 + 7 * batch.bad)
    return (labels + 0.7 * progress + trust_weight * trust.mean(-1)).mean(0).sum()
