"""Takes as the recogniser would measure them: at the model's rate, without distrusted joints."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.joints import JOINTS, Floats, mirror
from kinact_core.skeleton.resampling import at_frames
from kinact_core.skeleton.stillness import RATE_HZ
from kinact_models.backends.cpu.engine import MAX_BATCH, CpuEngine
from kinact_models.form.trace import Tracer, bridged
from kinact_models.store.model_file import Model
from kinact_training.data.segments import Segment, by_action
from kinact_training.data.sides import mirrored_labels

_MAX_TAKES = 600  # of one action; more would only take longer


class TracedTake(NamedTuple):
    trace: Floats  # (steps, ANGLES)
    correct: bool  # one that nobody has marked is taken as correct
    person: str | None


def traced_takes(
    segments: list[Segment], model: Model, mirror_all: bool
) -> dict[str, list[TracedTake]]:
    """By action. Mirror images are added as in training. Composed takes stand in only where an
    action has no real ones."""
    actions = by_action(segments)
    mirrored = mirrored_labels(actions, mirror_all)
    real: defaultdict[str, list[tuple[Segment, Floats]]] = defaultdict(list)
    composed: defaultdict[str, list[tuple[Segment, Floats]]] = defaultdict(list)
    for label, takes in actions.items():
        for take in takes[:: -(-len(takes) // _MAX_TAKES)]:
            own = composed if take.composed else real
            poses = _at_rate(take, model.config.rate_hz)
            own[label].append((take, poses))
            if label in mirrored:
                own[mirrored[label]].append((take, mirror(poses)))

    engine, tracer = CpuEngine(model), Tracer(model.config.network.joints)
    traced = {}
    for label in actions:
        chosen = real[label] or composed[label]
        trusts = _trusts(engine, [poses for _, poses in chosen])
        traced[label] = [
            TracedTake(bridged(tracer.angles(poses, trust)), take.correct is not False, take.person)
            for (take, poses), trust in zip(chosen, trusts, strict=True)
        ]
    return traced


def _at_rate(take: Segment, rate_hz: float) -> Floats:
    """With NaN again for the joints that its source lacked."""
    frames = np.arange(0, len(take.poses), RATE_HZ / rate_hz)
    poses = at_frames(take.poses.astype(np.float64), frames)
    poses[:, [joint not in take.joints for joint in JOINTS]] = np.nan
    return poses


def _trusts(engine: CpuEngine, takes: list[Floats]) -> list[list[list[float]]]:
    """For each take and step, the trust of each joint. The takes are run side by side."""
    trusts: list[list[list[float]]] = [[] for _ in takes]
    for first in range(0, len(takes), MAX_BATCH):
        slots = {at: engine.new_slot() for at in range(len(takes))[first : first + MAX_BATCH]}
        for step in range(max(len(takes[at]) for at in slots)):
            going = [at for at in slots if step < len(takes[at])]
            results = engine.step([slots[at] for at in going], [takes[at][step] for at in going])
            for at, result in zip(going, results, strict=True):
                trusts[at].append(result.trust)
        for slot in slots.values():
            engine.release(slot)
    return trusts
