"""Train as served: segments joined into streams, with rests and other movement between."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kinact_core.joints import LEGS, Floats, Ints, indices, mirror
from kinact_core.labels import label_key
from kinact_core.messages import IDLE
from kinact_core.motion import from_bones, perform, to_bones
from kinact_core.movements import EVERYDAY
from kinact_training.recipe import Augmentation
from kinact_training.segments import RATE_HZ, Segment

_KNEES = indices(["KneeLeft", "KneeRight"])
_LONGEST_IDLE_SECONDS = 8.0


class Stream(NamedTuple):
    poses: Floats  # (steps, 25, 3)
    labels: Ints  # (steps,)
    progress: Floats  # (steps,)


class StreamMaker:
    def __init__(
        self, segments: list[Segment], labels: Sequence[str], rate_hz: float, how: Augmentation
    ) -> None:
        self._how, self._rate = how, rate_hz
        self._index = {label: at for at, label in enumerate(labels)}
        self._mirrored = _mirrored_labels(labels, how.mirror_all)
        self._pools: defaultdict[tuple[str | None, str], list[Segment]] = defaultdict(list)
        for segment in segments:
            # Idle stretches are drawn by their length, actions one for one.
            weight = math.ceil(len(segment.poses) / RATE_HZ / 2) if segment.label == IDLE else 1
            self._pools[None, segment.label] += [segment] * weight
            self._pools[segment.person, segment.label].append(segment)
        self._actions = [
            label for label in labels if (None, label) in self._pools and label != IDLE
        ]

    def make(self, steps: int, rng: np.random.Generator) -> Stream:
        pieces, length = [], -int(rng.integers(1, round(2 * self._rate) + 1)) * (rng.random() < 0.3)
        skip = -length  # some people come into view in the middle of something
        for piece in self._pieces(rng):
            pieces.append(piece)
            if (length := length + len(piece.labels)) >= steps:
                break
        poses, labels, progress = (
            np.concatenate(part)[skip : skip + steps] for part in zip(*pieces, strict=True)
        )
        if rng.random() < 0.5 and (self._mirrored[labels] >= 0).all():
            poses, labels = mirror(poses), self._mirrored[labels]
        return Stream(poses, labels, progress)

    def _pieces(self, rng: np.random.Generator) -> Iterator[Stream]:
        how = self._how
        slow = rng.random() < how.slow_share
        speed = np.exp(rng.uniform(*np.log((0.25, how.speed[0]) if slow else how.speed)))
        size = rng.uniform(0.45, 0.9) if rng.random() < how.small_share else 1.0
        pauses = rng.choice([0.1, 0.4, 0.9])
        segment = self._pick(rng, None)
        pose, lengths = segment.poses[0], _bone_lengths(segment.poses)
        while True:
            if rng.random() < pauses:
                yield self._pause(pose, rng)
            piece = self._play(segment, speed * rng.uniform(0.9, 1.1), rng)
            bones = to_bones(piece.poses)
            bones[:, 1:] *= (lengths / _bone_lengths(segment.poses))[1:, None]
            bones[:, 0] += pose[0] - bones[0, 0]
            if segment.label != IDLE:
                bones = _shrink(bones, size)
            elif rng.random() < 0.4:  # what the arms do is idle whether one sits or stands
                bones[:, LEGS] = to_bones(pose)[LEGS]
            poses = from_bones(bones)
            yield self._bridge(pose, poses[0], rng)
            yield piece._replace(poses=poses)
            pose, segment = poses[-1], self._next(segment, rng)

    def _pick(self, rng: np.random.Generator, person: str | None, label: str = "") -> Segment:
        if not label:
            idle = rng.random() < self._how.idle_share and (None, IDLE) in self._pools
            label = IDLE if idle else self._actions[rng.integers(len(self._actions))]
            person = None if idle else person
        pool = self._pools.get((person, label)) or self._pools[None, label]
        return pool[rng.integers(len(pool))]

    def _next(self, segment: Segment, rng: np.random.Generator) -> Segment:
        draw = rng.random()
        if draw < 0.55 and segment.following:
            return segment.following
        if draw < 0.55:
            return self._pick(rng, segment.person, segment.label)
        return self._pick(rng, segment.person if draw < 0.85 else None)

    def _play(self, segment: Segment, speed: float, rng: np.random.Generator) -> Stream:
        stride, last = speed * RATE_HZ / self._rate, len(segment.poses) - 1
        at = np.arange(rng.uniform(0, min(stride, last)), last + 1e-6, stride)
        if segment.label == IDLE:
            keep = round(_LONGEST_IDLE_SECONDS * self._rate)
            at = at[rng.integers(max(len(at) - keep, 0) + 1) :][:keep]
        elif rng.random() < self._how.hold_share:
            middle = min(int(np.searchsorted(segment.progress[at.astype(int)], 0.5)), len(at) - 1)
            at = np.insert(at, middle, np.full(self._steps(0.5, 10, rng), at[middle]))
        below = np.minimum(at.astype(int), last - 1)
        share = (at - below)[:, None, None]
        poses = segment.poses[below] * (1 - share) + segment.poses[below + 1] * share
        progress = np.interp(at, np.arange(last + 1), segment.progress)
        return Stream(poses, np.full(len(at), self._index[segment.label]), progress)

    def _pause(self, pose: Floats, rng: np.random.Generator) -> Stream:
        if rng.random() >= self._how.everyday_share:
            return _idle(np.repeat(pose[None], self._steps(0.2, 6, rng), axis=0))
        standing = (pose[0, 1] - pose[_KNEES, 1]).min() > 0.25
        choices = [movement for movement in EVERYDAY.values() if standing or not movement.standing]
        movement = choices[rng.integers(len(choices))]
        steps = self._steps(0.7 * movement.seconds, 1.5 * movement.seconds, rng)
        if rng.random() < 0.5:
            return _idle(mirror(perform(mirror(pose), movement, steps, rng)))
        return _idle(perform(pose, movement, steps, rng))

    def _bridge(self, before: Floats, after: Floats, rng: np.random.Generator) -> Stream:
        """An unhurried change of posture, or nothing where the two are close."""
        distance = np.linalg.norm(after - before, axis=1).max()
        steps = 0 if distance < 0.2 else round(distance / rng.uniform(0.3, 0.7) * self._rate)
        share = (0.5 - 0.5 * np.cos(np.linspace(0, np.pi, steps)))[:, None, None]
        return _idle(before + share * (after - before))

    def _steps(self, shortest: float, longest: float, rng: np.random.Generator) -> int:
        return max(2, round(np.exp(rng.uniform(np.log(shortest), np.log(longest))) * self._rate))


def _idle(poses: Floats) -> Stream:
    return Stream(poses, np.zeros(len(poses), int), np.zeros(len(poses)))


def _bone_lengths(poses: Floats) -> Floats:
    sample = poses[:: max(1, len(poses) // 8)]
    return np.asarray(np.linalg.norm(to_bones(sample), axis=-1).mean(axis=0) + 1e-3)


def _shrink(bones: Floats, size: float) -> Floats:
    """Turn each bone only `size` of the way from where it starts, as a weak patient would."""
    if size == 1:
        return bones
    lengths = np.linalg.norm(bones, axis=-1, keepdims=True) + 1e-9
    unit = bones / lengths
    cosine = (unit * unit[0]).sum(axis=-1, keepdims=True)
    aside = unit - cosine * unit[0]
    if cosine[:, 1:][lengths[:, 1:] > 0.15].min(initial=1) < -0.85:  # half a turn has no one plane
        return bones
    aside /= np.linalg.norm(aside, axis=-1, keepdims=True) + 1e-9
    angle = size * np.arccos(cosine.clip(-1, 1))
    smaller = lengths * (np.cos(angle) * unit[0] + np.sin(angle) * aside)
    smaller[:, 0] = bones[0, 0] + size * (bones[:, 0] - bones[0, 0])
    return np.asarray(smaller)


def _mirrored_labels(labels: Sequence[str], mirror_all: bool) -> Ints:
    """What each label becomes in a mirror, or −1 where that is not known."""
    keys = [label_key(label) for label in labels]
    swap = {"left": "right", "right": "left"}
    mirrored = []
    for key in keys:
        other = re.sub(r"(?<![a-z])(left|right)(?![a-z])", lambda side: swap[side[0]], key)
        known = other in keys and (other != key or key == IDLE or mirror_all)
        mirrored.append(keys.index(other) if known else -1)
    return np.array(mirrored)
