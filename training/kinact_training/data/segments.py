"""Examples cut into segments: takes of single actions, and the idle stretches between them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from kinact_core.people.clock import Tick
from kinact_core.people.tracker import Person
from kinact_core.protocol.errors import BadRecording
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import UNSURE, Span, label_key
from kinact_core.skeleton.joints import JOINTS, Floats
from kinact_core.skeleton.stillness import RATE_HZ, active_parts
from kinact_models.recognition.source_check import UNUSABLE_BODIES
from kinact_models.recognition.steps import Step, Stepper
from kinact_training.data.examples import Example, refuse
from kinact_training.data.missing_joints import fill_missing_joints
from kinact_training.data.shapes import Shape, is_held_pose, shape_of

_SHORTEST_IDLE_FRAMES = 10  # a shorter gap belongs to the action before it
_ON_THE_SPOT_METRES = 0.25  # the furthest that the hips get from their first place
_ROUNDING_SECONDS = 1e-3  # by which the times of a labels file may miss a frame's
_CROWDED_SHARE = 0.2  # of the actor's movement: if another moves this much, it may be the actor


@dataclass(eq=False)
class Segment:
    """A take, or an idle stretch. Training's streams are made of these."""

    poses: Floats  # (frames, 25, 3) at RATE_HZ, all finite
    label: str
    file: str
    person: str | None
    joints: frozenset[str]  # those that the source gave, or that follow from them
    source: Example | None = None  # that it was cut from
    following: "Segment | None" = None  # the next one in its recording
    crowded: bool = False  # someone else moved too, and the labels do not say who is meant
    held: bool = False  # a pose, without the way into it and out of it
    correct: bool | None = None  # its span's mark
    composed: bool = False  # from other takes

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.poses)

    @cached_property
    def is_on_the_spot(self) -> bool:
        travel = np.linalg.norm(self.poses[:, 0] - self.poses[0, 0], axis=-1).max()
        return bool(travel < _ON_THE_SPOT_METRES)

    @property
    def seconds(self) -> float:
        return len(self.poses) / RATE_HZ


class _Part(NamedTuple):
    """A labelled stretch of a track's frames."""

    first: int
    end: int
    label: str
    correct: bool | None = None


@dataclass(eq=False)
class _Track:
    """One person, for as long as the tracker keeps them on one clock."""

    times: list[float] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)
    bodies: set[str] = field(default_factory=set)
    actions: list[_Part] = field(default_factory=list)
    crowded: bool = False


class _Candidate(NamedTuple):
    """Someone who was in view during a span."""

    track: _Track
    part: _Part
    movement: float


def cut_segments(examples: Iterable[Example]) -> list[Segment]:
    """It reads every example before it refuses any, so that one error names all bad files."""
    segments: list[Segment] = []
    from_clips: set[Segment] = set()
    faults = []
    for example in examples:
        try:
            own = list(_cut(example))
        except BadRecording as error:
            faults.append(str(error))
            continue
        segments += own
        if example.label:
            from_clips.update(own)
    refuse(faults)
    _unify_spellings(segments)
    for takes in by_action(segments).values():
        _trim_or_mark_as_held(takes, from_clips)
    return segments


def by_action(segments: Iterable[Segment]) -> dict[str, list[Segment]]:
    """The takes of each action, in the order of the actions' names."""
    takes = defaultdict(list)
    for segment in segments:
        takes[segment.label].append(segment)
    return {label: takes[label] for label in sorted(takes) if label not in (IDLE, UNSURE)}


def median_seconds(takes: Iterable[Segment]) -> float:
    return float(np.median([take.seconds for take in takes]))


def _unify_spellings(segments: list[Segment]) -> None:
    """`Side tap` and `side_tap` are one label, spelt as it was first met."""
    spellings = {IDLE: IDLE}
    for segment in segments:
        segment.label = spellings.setdefault(label_key(segment.label), segment.label)


def _trim_or_mark_as_held(takes: list[Segment], from_clips: set[Segment]) -> None:
    """A clip loses the stillness at its ends, unless the action is a pose and so all stillness.

    A take from a recording keeps the edges that its span gave it.
    """
    parts = active_parts([take.poses for take in takes])
    trimmed = [
        take.poses[part] if take in from_clips else take.poses
        for take, part in zip(takes, parts, strict=True)
    ]
    held = is_held_pose(trimmed)
    for take, poses in zip(takes, trimmed, strict=True):
        take.held = held
        if not held:
            take.poses = poses


def _cut(example: Example) -> Iterator[Segment]:
    spans = example.spans
    if example.label and label_key(example.label) != IDLE:  # in `idle/`, everyone teaches idle
        spans = (Span(-np.inf, np.inf, example.label),)
    tracks = _tracks(example)
    if (spans or example.label) and not tracks:
        raise BadRecording(f"{example.name}: {UNUSABLE_BODIES}")
    for span in spans:
        _assign(span, tracks, example.name)
    for track in tracks:
        # A bystander may be doing the action too, so bystanders are not taught as idle.
        is_bystander = bool(spans) and not track.actions
        if not is_bystander:
            yield from _split(track, example)


def _tracks(example: Example) -> list[_Track]:
    stepper, clock = Stepper(RATE_HZ), 0
    tracks: defaultdict[tuple[int, Person], _Track] = defaultdict(_Track)

    def add(steps: list[Step]) -> None:
        for step in steps:
            for person, pose in step.poses:
                track = tracks[clock, person]
                track.times.append(step.t)
                track.poses.append(pose.astype(np.float32))
                track.bodies.add(person.body)

    for frame in example.frames():
        tick, _, steps = stepper.push(frame)
        if tick is Tick.RESTARTED:
            clock += 1
        add(steps)
    add(stepper.finish())
    return list(tracks.values())


def _assign(span: Span, tracks: list[_Track], name: str) -> None:
    """Give the span to its body or, if it names none, to whoever moves most in it."""
    candidates = list(_candidates(span, tracks))
    if not candidates:
        raise BadRecording(f"{name}: {span.not_in_view()}")
    actor = max(candidates, key=lambda candidate: candidate.movement)
    actor.track.actions.append(actor.part)
    movers = [each for each in candidates if each.movement > _CROWDED_SHARE * actor.movement]
    if len(movers) > 1:
        actor.track.crowded = True


def _candidates(span: Span, tracks: list[_Track]) -> Iterator[_Candidate]:
    for track in tracks:
        first = bisect_left(track.times, span.start - _ROUNDING_SECONDS)
        end = bisect_left(track.times, span.end + _ROUNDING_SECONDS)
        if end - first >= 2 and any(span.is_of(body) for body in track.bodies):
            poses = fill_missing_joints(np.array(track.poses[first:end]))
            movement = float(poses.std(axis=0).sum()) * len(poses)
            yield _Candidate(track, _Part(first, end, span.label, span.correct), movement)


def _split(track: _Track, example: Example) -> list[Segment]:
    poses = np.array(track.poses)
    ever_seen = ~np.isnan(poses[..., 0]).all(axis=0)
    joints = frozenset(compress(JOINTS, ever_seen))
    fill_missing_joints(poses)
    segments = [
        Segment(
            poses=poses[part.first : part.end],
            label=part.label,
            file=example.name,
            person=example.person,
            joints=joints,
            source=example,
            crowded=track.crowded,
            correct=part.correct,
        )
        for part in _with_idle_between(track.actions, len(poses))
    ]
    for segment, following in pairwise(segments):
        segment.following = following
    return segments


def _with_idle_between(actions: list[_Part], frames: int) -> list[_Part]:
    """The actions in order, with an idle part in each gap that is long enough."""
    parts: list[_Part] = []
    covered = 0  # the frame up to which there are parts
    for action in sorted(actions, key=lambda part: (part.first, part.end, part.label)):
        if action.first - covered >= _SHORTEST_IDLE_FRAMES:
            parts.append(_Part(covered, action.first, IDLE))
        elif parts:
            parts[-1] = parts[-1]._replace(end=max(action.first + 1, covered))
        parts.append(action)
        covered = max(covered, action.end)
    if frames - covered >= _SHORTEST_IDLE_FRAMES:
        parts.append(_Part(covered, frames, IDLE))
    return parts
