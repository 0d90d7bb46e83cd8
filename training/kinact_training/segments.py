"""Examples cut into single actions and idle stretches, from which training streams are made."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from kinact_core.errors import BadRecording
from kinact_core.joints import STANDARD_POSE, Floats
from kinact_core.labels import Span, label_key
from kinact_core.messages import IDLE
from kinact_models.source_check import UNUSABLE_BODIES
from kinact_models.tracking import Person, Tracker
from kinact_training.data_folder import Example

RATE_HZ = 30.0
_SHORTEST_IDLE = 10  # frames; a shorter gap belongs to the action before it


@dataclass(eq=False)
class Segment:
    poses: Floats  # (frames, 25, 3) at RATE_HZ, all finite
    label: str
    person: str
    progress: Floats  # (frames,), 0 to 1
    following: "Segment | None" = None


@dataclass(eq=False)
class _Track:
    """One person, for as long as the tracker keeps them on one clock."""

    times: list[float] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)
    bodies: set[str] = field(default_factory=set)
    spans: list[tuple[int, int, str]] = field(default_factory=list)


def cut_segments(examples: Iterable[Example]) -> list[Segment]:
    spellings = {IDLE: IDLE}
    segments = [segment for example in examples for segment in _cut(example)]
    for segment in segments:
        segment.label = spellings.setdefault(label_key(segment.label), segment.label)
    return segments


def _cut(example: Example) -> Iterator[Segment]:
    tracks = _tracks(example)
    if not tracks and (example.spans or example.label):
        raise BadRecording(f"{example.name}: {UNUSABLE_BODIES}")
    whole = example.label and [Span(-np.inf, np.inf, example.label)]
    for span in whole or example.spans:
        _assign(span, tracks, example.name)
    for track in tracks:
        if track.spans or not whole:
            yield from _split(track, example.person or example.name)


def _tracks(example: Example) -> list[_Track]:
    tracker, clock = Tracker(RATE_HZ), 0
    tracks: defaultdict[tuple[int, Person], _Track] = defaultdict(_Track)
    for frame in example.frames():
        restarted, _, steps = tracker.push(frame)
        clock += restarted
        for step in steps:
            for person, pose in step.poses:
                track = tracks[clock, person]
                track.times.append(step.t)
                track.poses.append(pose.astype(np.float32))
                track.bodies.add(person.body)
    return list(tracks.values())


def _assign(span: Span, tracks: list[_Track], name: str) -> None:
    """Give the span to its body or, if it names none, to whoever moves most in it."""
    best: tuple[float, _Track, int, int] | None = None
    for track in tracks:
        first, end = np.searchsorted(track.times, [span.start - 1e-3, span.end + 1e-3]).tolist()
        if end - first >= 2 and any(map(span.is_of, track.bodies)):
            poses = _filled(np.array(track.poses[first:end]))
            movement = float(poses.std(axis=0).sum()) * (end - first)
            if best is None or movement > best[0]:
                best = movement, track, first, end
    if best is None:
        raise BadRecording(f"{name}: {span.not_in_view()}")
    best[1].spans.append((best[2], best[3], span.label))


def _split(track: _Track, person: str) -> list[Segment]:
    poses, parts, done = _filled(np.array(track.poses)), [], 0
    for first, end, label in sorted(track.spans):
        if first - done >= _SHORTEST_IDLE:
            parts.append((done, first, IDLE))
        elif parts:
            parts[-1] = (parts[-1][0], max(first + 1, done), parts[-1][2])
        parts.append((first, end, label))
        done = max(done, end)
    if len(poses) - done >= _SHORTEST_IDLE:
        parts.append((done, len(poses), IDLE))
    segments = [Segment(poses[a:b], label, person, _progress(poses[a:b])) for a, b, label in parts]
    for segment, following in pairwise(segments):
        segment.following = following
    return segments


def _filled(poses: Floats) -> Floats:
    """Missing joints interpolated in time, or in their standard place if they are never there."""
    frames = np.arange(len(poses))
    for joint in np.flatnonzero(np.isnan(poses[..., 0]).any(axis=0)):
        if (known := ~np.isnan(poses[:, joint, 0])).any():
            for axis in range(3):
                poses[:, joint, axis] = np.interp(frames, frames[known], poses[known, joint, axis])
    never = np.isnan(poses[0, :, 0])
    hips = np.median(poses[:, ~never] - STANDARD_POSE[~never], axis=1, keepdims=True)
    poses[:, never] = hips + STANDARD_POSE[never]
    return poses


def _progress(poses: Floats) -> Floats:
    """Mostly the share of the path that the moving joints have covered, so a pause adds little."""
    padded = np.pad(poses, ((3, 3), (0, 0), (0, 0)), mode="edge")
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(padded, 7, axis=0), axis=-1)
    speed = np.linalg.norm(np.diff(smooth, axis=0, prepend=smooth[:1]), axis=-1)
    path = np.cumsum(speed @ smooth.var(axis=0).sum(axis=-1) + 1e-12)
    return np.asarray(0.8 * path / path[-1] + 0.2 * np.linspace(0, 1, len(poses)))
