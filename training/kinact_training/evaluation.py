"""A model's measures on labelled data, through the recogniser that serves it."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from kinact_core.errors import BadRecording
from kinact_core.frames import MAX_GAP_SECONDS, Body, Frame
from kinact_core.joints import Ints, indices
from kinact_core.labels import Span, label_key
from kinact_core.messages import IDLE, Event
from kinact_models.engine import Engine
from kinact_models.offline import classify, detect
from kinact_training.data_folder import Example
from kinact_training.measures import Tally, auroc


def evaluate(engine: Engine, examples: Iterable[Example], trust: bool = False) -> dict[str, Any]:
    """Labels that the model lacks are none of its actions; they are listed as `unknown_labels`."""
    known = {label_key(label): label for label in engine.model.config.labels}
    tally, right, unknown, files = Tally(), [], set(), 0
    moved: list[Any] = []
    others: list[Any] = []
    for example in examples:
        frames = list(example.frames())
        spans = list(example.spans)
        if example.label is not None:
            spans = [Span(frames[0].t, frames[-1].t, example.label)]
        unknown |= {span.label for span in spans if label_key(span.label) not in known}
        spans = [
            s._replace(label=known[key]) for s in spans if (key := label_key(s.label)) in known
        ]
        actions = [span for span in spans if span.label != IDLE]
        try:
            if example.label is not None and spans:
                right.append(classify(engine, frames)["label"] == spans[0].label)
            tally.add(*_events_and_spans(engine, frames, actions), _seconds(frames))
        except BadRecording as error:
            raise BadRecording(f"{example.name}: {error}") from None
        if trust and actions:
            for values, truth in _trust_of_moved_joints(
                engine, frames, np.random.default_rng(files)
            ):
                moved.append(values[truth])
                others.append(values[~truth])
        files += 1
    result: dict[str, Any] = {
        "model": engine.model.name,
        "files": files,
        "accuracy": sum(right) / len(right) if right else None,
        **tally.measures(),
        "unknown_labels": sorted(unknown),
    }
    if trust:
        low = np.concatenate([[], *moved])
        result["trust_auroc"] = auroc(np.concatenate(others), low) if len(low) else None
    return result


def _events_and_spans(
    engine: Engine, frames: list[Frame], spans: list[Span]
) -> tuple[list[Event], list[Span]]:
    """With the person's number for a body, since an id may change in the middle of an action."""
    detection = detect(engine, frames, predictions=bool(spans))
    predictions = sorted(detection.get("predictions", []), key=lambda prediction: prediction["t"])
    times, matched = [prediction["t"] for prediction in predictions], []
    for span in spans:
        near = slice(
            bisect(times, span.start - MAX_GAP_SECONDS), bisect(times, span.end + MAX_GAP_SECONDS)
        )
        person = next((p["person"] for p in predictions[near] if span.is_of(p["body"])), None)
        if person is None:
            raise BadRecording(span.not_in_view())
        matched.append(span._replace(body=span.body and str(person)))
    for event in detection["events"]:
        event["body"] = str(event["person"])
    return detection["events"], matched


def _seconds(frames: list[Frame]) -> float:
    gaps = np.diff([frame.t for frame in frames])
    return float(gaps[(gaps > 0) & (gaps <= MAX_GAP_SECONDS)].sum())


def displace_joints(
    frames: list[Frame], joints: Ints, rng: np.random.Generator
) -> tuple[list[Frame], Ints]:
    """In a tenth of the frames, in runs of 3 to 9, move one of `joints` by 30 cm.

    Also returns each frame's moved joint, as an index into `joints`, or −1.
    """
    frames, moved, at = list(frames), np.full(len(frames), -1), 0
    while (at := at + rng.geometric(1 / 54)) < len(frames):  # runs average 6, so gaps average 54
        which, direction = rng.integers(len(joints)), rng.normal(size=3)
        shift = np.zeros((25, 3))
        shift[joints[which]] = 0.3 * direction / np.linalg.norm(direction)
        end = min(at + int(rng.integers(3, 10)), len(frames))
        frames[at:end] = [
            Frame(t, [Body(body.id, body.pose() + shift) for body in bodies])
            for t, bodies in frames[at:end]
        ]
        moved[at:end], at = which, end
    return frames, moved


def _trust_of_moved_joints(
    engine: Engine, frames: list[Frame], rng: np.random.Generator
) -> Iterator[tuple[Any, Any]]:
    """Each prediction's trust, and which joint was moved in the frame that is nearest to it."""
    joints = indices(engine.model.config.network.joints)
    frames, moved = displace_joints(frames, joints, rng)
    times = np.array([frame.t for frame in frames])
    order = times.argsort()
    predictions = detect(engine, frames, predictions=True)["predictions"]
    nearest = np.interp([p["t"] for p in predictions], times[order], np.arange(len(order))).round()
    for prediction, which in zip(predictions, moved[order[nearest.astype(int)]], strict=True):
        yield np.array(prediction["trust"]), np.arange(len(joints)) == which
