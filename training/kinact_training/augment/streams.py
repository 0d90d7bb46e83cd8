"""Segments joined into streams like those that a model is served, with pauses between them.

A stream is one imagined person. It is made of pieces, which are short streams themselves:

    [pause] [transition] take [pause] [transition] idle stretch [pause] [transition] take ...
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import UNSURE
from kinact_core.skeleton.bones import from_bones, rotation, to_bones
from kinact_core.skeleton.joints import LEGS, Floats, Ints, mirror
from kinact_core.skeleton.resampling import blend
from kinact_core.skeleton.stillness import RATE_HZ
from kinact_models.store.config import ModelConfig
from kinact_training.augment import style
from kinact_training.augment.arms import ArmHabits
from kinact_training.augment.held_poses import HeldPoses
from kinact_training.augment.picking import SegmentPicker
from kinact_training.augment.time_warp import log_uniform, random_steps, time_warp
from kinact_training.data.bones import (
    LEFT_ARM,
    RIGHT_ARM,
    bone_lengths,
    eased,
    standard_bones,
    stretched,
)
from kinact_training.data.segments import Segment, by_action, median_seconds
from kinact_training.data.shapes import facing
from kinact_training.data.sides import mirrored_labels
from kinact_training.recipe import Recipe

# People come into view in the middle of something, so some streams lose their start.
_LATE_START_SHARE = 0.2
_MAX_LATE_START_SECONDS = 2

# What is drawn once for a stream's person. Pairs are the least and the most.
_SLOWEST_SPEED = 0.22
_SMALL_SIZES = (0.45, 0.9)  # of a movement's full size
_PAUSE_SHARES = (0.1, 0.4, 0.9)  # one of these is the share of segments that a pause comes before
_MIRRORED_SHARE = 0.5
_OTHER_LEGS_SHARE = 0.45

# What is drawn for each segment.
_SPEED_CHANGES = (0.9, 1.1)
_STILL_SECONDS = (0.2, 4.0)  # of a pause without movement
_KEPT_LEGS_SHARE = 0.4  # of idle stretches, that are done on the legs of the pose before

# From one segment's last pose to the next one's first.
_NEAR_METRES = 0.25  # if every joint is this close, the gap fades away within the next segment
_FADE_SECONDS = 0.6
_TRANSITION_SPEEDS = (0.4, 0.9)  # metres a second
_HELD_POSE_TRANSITION_SPEEDS = (0.4, 2.0)  # people strike a pose quickly
_POSTURE_CHANGE_METRES = 0.15  # in the hips' height from an action's start to its end

# How much a step's label counts. An action's first 15% and last 5% look like rest, so count less.
_START_SHARE = 0.15
_END_SHARE = 0.05
_MIN_EDGE_WEIGHT = 0.15
_FULL_LENGTH_SECONDS = 2.5  # a briefer action has few steps to be learnt from, so each counts more
_MAX_BRIEF_WEIGHT = 2.5

_MAX_OTHERS_IN_A_ROW = 3
_NEEDED_SHARE = 0.3  # of the furthest joint's reach: a limb that moves this far is in the action

LIMBS = (LEGS, LEFT_ARM, RIGHT_ARM)


class Stream(NamedTuple):
    poses: Floats  # (steps, 25, 3)
    labels: Ints  # (steps,): indices into the model's labels, where 0 is idle
    progress: Floats  # (steps,): how far along its action each step is, 0 to 1
    weights: Floats  # (steps,): how much each step's label counts
    needs: Floats  # (steps, 3): 1 where hiding that one of `LIMBS` would hide the action


class _Habits(NamedTuple):
    """How one stream's person moves, whatever they do."""

    speed: float
    size: float  # of their actions
    pause_share: float
    mirrored: bool
    lean: Floats  # (25, 3), from `style.posture`
    arms: ArmHabits
    legs: Segment | None  # an idle stretch, on whose legs they do the exercises of the arms


class StreamMaker:
    """Makes any number of different streams from the same segments and other movement."""

    def __init__(
        self, segments: list[Segment], others: list[Segment], config: ModelConfig, recipe: Recipe
    ) -> None:
        self._others = others
        self._augmentation = recipe.augmentation
        self._rate_hz = config.rate_hz
        self._continuous = config.decision.continuous
        self._label_index = {label: index for index, label in enumerate(config.labels)}

        actions = by_action(segments)
        self._mirrored = mirrored_labels(actions, recipe.augmentation.mirror_all)
        self._held_poses = HeldPoses(segments)
        self._lenders = [each for each in segments if each.label == IDLE and each.is_on_the_spot]
        self._picker = SegmentPicker(
            [*segments, *self._held_poses.rests()], self._continuous, recipe.augmentation
        )
        self._action_weights = {label: _brief_weight(takes) for label, takes in actions.items()}
        self._has_posture_change = any(_changes_posture(takes) for takes in actions.values())

    def make(self, min_steps: int, multiple: int, rng: np.random.Generator) -> Stream:
        """A stream of at least `min_steps`, whose last action is whole.

        Stillness at its end brings its length to a multiple of `multiple`.
        """
        late_start = int(rng.integers(1, round(_MAX_LATE_START_SECONDS * self._rate_hz) + 1))
        skipped = late_start if rng.random() < _LATE_START_SHARE else 0
        return self._make(min_steps, multiple, skipped, rng)

    def make_whole(self, min_steps: int, rng: np.random.Generator) -> Stream:
        """One whose first action is whole too."""
        return self._make(min_steps, 1, 0, rng)

    def _make(
        self, min_steps: int, multiple: int, skipped: int, rng: np.random.Generator
    ) -> Stream:
        pieces = []
        steps = -skipped
        for piece in self._pieces(rng):
            pieces.append(piece)
            steps += len(piece.poses)
            if steps >= min_steps and len(piece.poses):
                break

        last_pose = pieces[-1].poses[-1]
        padding = np.repeat(last_pose[None], -steps % multiple, axis=0)
        pieces.append(_idle(padding, counts=last_pose not in self._held_poses))
        fields = zip(*pieces, strict=True)
        return Stream._make(np.concatenate(field)[skipped:] for field in fields)

    def _pieces(self, rng: np.random.Generator) -> Iterator[Stream]:
        """One person's pieces, without end."""
        habits = self._draw_habits(rng)
        segment = self._picker.first(rng)
        body = bone_lengths(segment.poses)  # everyone's takes get this one body
        pose = None  # in which the last piece ended
        for each in self._segments_from(segment, rng):
            piece = self._perform(each, habits, body, pose, rng)
            if pose is None:
                pose = piece.poses[0]
            if rng.random() < habits.pause_share and pose not in self._held_poses:
                steps = random_steps(_STILL_SECONDS, self._rate_hz, rng)
                yield _idle(np.repeat(pose[None], steps, axis=0))
            yield from self._lead_into(piece, pose, rng)
            pose = piece.poses[-1]

    def _segments_from(self, segment: Segment, rng: np.random.Generator) -> Iterator[Segment]:
        """The data's segments without end, with other movement before some."""
        while True:
            for _ in range(_MAX_OTHERS_IN_A_ROW if self._others else 0):
                if rng.random() >= self._augmentation.everyday_share:
                    break
                yield self._others[rng.integers(len(self._others))]
            yield segment
            while segment.label == UNSURE and segment.following:  # only this shows what it was
                segment = segment.following
                yield segment
            segment = self._picker.after(segment, rng)

    def _draw_habits(self, rng: np.random.Generator) -> _Habits:
        augmentation = self._augmentation
        slowest, fastest = augmentation.speed
        if rng.random() < augmentation.slow_share:
            slowest, fastest = _SLOWEST_SPEED, slowest
        speed = log_uniform(slowest, fastest, rng)
        has_other_legs = bool(self._lenders) and rng.random() < _OTHER_LEGS_SHARE
        is_small = rng.random() < augmentation.small_share
        return _Habits(
            speed=speed,
            size=rng.uniform(*_SMALL_SIZES) if is_small else 1.0,
            pause_share=rng.choice(_PAUSE_SHARES),
            mirrored=rng.random() < _MIRRORED_SHARE,
            lean=style.posture(augmentation.style, rng),
            arms=ArmHabits(rng),
            legs=self._lenders[rng.integers(len(self._lenders))] if has_other_legs else None,
        )

    def _perform(
        self,
        segment: Segment,
        habits: _Habits,
        body: Floats,
        pose_before: Floats | None,
        rng: np.random.Generator,
    ) -> Stream:
        """The segment as this stream's person would do it, from where they now stand."""
        label = segment.label
        warped = time_warp(
            segment,
            continuous=label in self._continuous,
            speed=habits.speed * rng.uniform(*_SPEED_CHANGES),
            rate_hz=self._rate_hz,
            augmentation=self._augmentation,
            rng=rng,
        )
        bones = to_bones(warped.poses)  # bone 0 is the position of the hips
        bones[:, 1:] *= (body / bone_lengths(segment.poses))[1:, None]
        if habits.mirrored and label in self._mirrored:
            label = self._mirrored[label]
            bones = mirror(bones)
        if pose_before is not None:
            bones = _placed_at(bones, pose_before)
        if label in self._augmentation.leg_exercises:
            habits.arms.free(bones)
        if label in self._augmentation.arm_exercises:
            habits.arms.weaken(bones)
            if habits.legs:
                _put_on_legs(bones, habits.legs, self._rate_hz)
        if label != IDLE:
            bones = style.shrink(bones, habits.size)
        bones = style.restyle(bones, habits.lean, self._augmentation.style, rng)

        if label == UNSURE:
            return _idle(from_bones(bones), counts=False)
        if label != IDLE:
            return self._action(from_bones(bones), warped.progress, label, segment)
        # Idle arms are idle on any legs, seated or standing.
        if pose_before is not None and segment.is_on_the_spot and rng.random() < _KEPT_LEGS_SHARE:
            bones[:, LEGS] = to_bones(pose_before)[LEGS]
        return _idle(from_bones(bones))

    def _action(self, poses: Floats, progress: Floats, label: str, take: Segment) -> Stream:
        steps = len(poses)
        if label in self._continuous:
            weights = np.ones(steps)
        else:
            edges = np.minimum(progress / _START_SHARE, (1 - progress) / _END_SHARE)
            weights = edges.clip(_MIN_EDGE_WEIGHT, 1) * self._action_weights[label]
        return Stream(
            poses=poses,
            labels=np.full(steps, self._label_index[label]),
            progress=progress,
            weights=weights,
            needs=np.tile(self._needed_limbs(poses, label, take), (steps, 1)),
        )

    def _needed_limbs(self, poses: Floats, label: str, take: Segment) -> Floats:
        if take.held:
            return np.ones(len(LIMBS))
        legs = take.shape.moves_legs and label not in self._augmentation.arm_exercises
        reaches = np.linalg.norm(poses - poses[0], axis=-1).max(axis=0)
        arms = [reaches[arm].max() > _NEEDED_SHARE * reaches.max() for arm in LIMBS[1:]]
        return np.array([legs, *arms], float)

    def _lead_into(self, piece: Stream, pose: Floats, rng: np.random.Generator) -> Iterator[Stream]:
        """`piece`, reached from `pose` with no jump, which would give away where actions start."""
        gap = pose - piece.poses[0]
        distance = np.linalg.norm(gap, axis=1).max()
        if distance < _NEAR_METRES:
            steps = min(len(piece.poses), round(_FADE_SECONDS * self._rate_hz) + 1)
            piece.poses[:steps] += np.linspace(1, 0, steps)[:, None, None] * gap
        else:
            speeds = _HELD_POSE_TRANSITION_SPEEDS if self._held_poses else _TRANSITION_SPEEDS
            steps = round(distance / rng.uniform(*speeds) * self._rate_hz)
            shares = eased(np.linspace(0, 1, steps))
            # Where sitting down is an action, a change of posture must not be taught as idle.
            may_be_action = self._has_posture_change and np.abs(gap[LEGS]).max() > _NEAR_METRES
            transition = blend(pose, piece.poses[0], shares[:, None, None])
            yield _idle(transition, counts=not may_be_action)
        yield piece


def _idle(poses: Floats, counts: bool = True) -> Stream:
    """Unless it `counts`, the network sees these poses but may say anything of them."""
    steps = len(poses)
    return Stream(
        poses=poses,
        labels=np.zeros(steps, int),
        progress=np.zeros(steps),
        weights=np.full(steps, float(counts)),
        needs=np.zeros((steps, len(LIMBS))),
    )


def _put_on_legs(bones: Floats, lender: Segment, rate_hz: float) -> None:
    """A sensor gives odd legs under a table or in a wheelchair. Those must not mean idle."""
    legs = standard_bones(lender.poses[: round(len(bones) * RATE_HZ / rate_hz)])[:, LEGS]
    bones[:, LEGS] = stretched(legs, len(bones)) @ rotation(facing(from_bones(bones[0])))


def _placed_at(bones: Floats, pose: Floats) -> Floats:
    """Turned and moved, so that they start where `pose` stands and face the same way."""
    turned = bones @ rotation(facing(pose) - facing(from_bones(bones[0])))
    turned[:, 0] += pose[0] - turned[0, 0]
    return turned


def _brief_weight(takes: list[Segment]) -> float:
    """1 for an action of 2.5 s or more, 1.6 for one of 1 s, and 2.5 for one of 0.4 s or less."""
    weight = np.sqrt(_FULL_LENGTH_SECONDS / median_seconds(takes))
    return float(weight.clip(1, _MAX_BRIEF_WEIGHT))


def _changes_posture(takes: list[Segment]) -> bool:
    """Whether the hips end at another height than they began, as in sitting down."""
    rises = [take.poses[-1, 0, 1] - take.poses[0, 0, 1] for take in takes]
    return bool(abs(np.median(rises)) > _POSTURE_CHANGE_METRES)
