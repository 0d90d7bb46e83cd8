"""Takes that no openly licensed set has, composed from takes that one does have.

A recipe names the compositions that it wants. Each gets the real takes by action.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np

from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import UNSURE
from kinact_core.skeleton.bones import from_bones, rotation
from kinact_core.skeleton.joints import JOINTS, LEGS, OTHER_SIDE, Floats, indices, mirror
from kinact_core.skeleton.stillness import RATE_HZ, median_smoothed
from kinact_training.data.bones import (
    ARMS,
    LEFT_ARM,
    RIGHT_ARM,
    STANDARD_BONES,
    TRUNK,
    crossfade,
    eased,
    moving_arm,
    reach,
    standard_bones,
    stretched,
)
from kinact_training.data.segments import Segment, by_action

Composition = Literal[
    "both_arms",
    "other_side",
    "jumping_jack",
    "dumbbell_curls",
    "shallow_squats",
    "stepping_lunges",
    "standing_up",
    "small_waves",
]
Actions = dict[str, list[Segment]]

_ACROSS, _UP = 0, 1  # the x and y axes
_WRISTS = indices(["WristLeft", "WristRight"])
_ANKLES = indices(["AnkleLeft", "AnkleRight"])
_LEFT_LEG = np.array([joint for joint in LEGS if JOINTS[joint].endswith("Left")])

# Pairs are the least and the most that is drawn.
_TWO_ARMED = {
    "shoulder_abduction": "shoulder_abduction_both",
    "elbow_flexion": "elbow_flexion_both",
    "shoulder_flexion": "shoulder_forward_elevation",
}
_SECOND_ARM_SIZES = (0.85, 1.0)
_MAX_LAG_FRAMES = 3

_JACK_SECONDS = (0.8, 1.5)
_JACK_LEG_DEGREES = (7, 24)
_JACK_HOP_METRES = (0.02, 0.12)
_JACK_KNEE_DEGREES = (5, 25)  # the bend on landing
_JACK_MIN_ELBOW_METRES = 0.08  # above the shoulder, in the take that lends its arm

_CURLED_TAKES = 2  # every second take is also done as a curl
_CURL_LOW_DEGREES = (-5, 25)  # of the forearm, forwards from hanging
_CURL_HIGH_DEGREES = (110, 155)
_CURL_ELBOW_DEGREES = (-10, 20)  # by which the upper arm swings along
_CURL_INWARD_DEGREES = (-15, 35)

_SQUAT_DEPTHS = (0.4, 0.9)  # shares of the recorded depth
_SQUAT_WIDTHS = (0.2, 1.0)
_STEP_SHARES = (0.2, 0.4)  # of a lunge, for stepping out, and again for stepping back
_SEATED_SECONDS = (1.0, 6.0)

_WAVE_DEGREES = (6, 30)  # to each side
_WAVES_PER_SECOND = (1.2, 2.6)
_WAVE_FORWARD_DEGREES = (-35, 5)


def compose(segments: list[Segment], compositions: Iterable[Composition]) -> list[Segment]:
    actions = by_action(segments)
    rng = np.random.default_rng(0)
    takes = [take for name in compositions for take in _COMPOSITIONS[name](actions, rng)]
    for take in takes:
        take.composed = True
    return takes


def _both_arms(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    for one_armed, label in _TWO_ARMED.items():
        for take in _takes_of(actions, one_armed):
            yield _like(take, _with_both_arms(standard_bones(take.poses), rng), label)


def _with_both_arms(bones: Floats, rng: np.random.Generator) -> Floats:
    """The resting arm follows the other as in a mirror, a little later and less far."""
    resting = OTHER_SIDE[moving_arm(bones)]
    mirrored = mirror(bones)
    lag = rng.integers(_MAX_LAG_FRAMES + 1)
    copied = mirrored[(np.arange(len(bones)) - lag).clip(0)][:, resting]
    size = np.full(len(bones), rng.uniform(*_SECOND_ARM_SIZES))
    both = bones.copy()
    both[:, resting] = crossfade(copied[:1], copied, size)
    both[:, TRUNK] = (bones[:, TRUNK] + mirrored[:, TRUNK]) / 2  # nobody leans away from both arms
    return both


def _other_side(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    """The left side of an exercise that everyone did with the right."""
    for label, takes in actions.items():
        left = label.removesuffix("_right") + "_left"
        if label.endswith("_right") and left not in actions:
            for take in takes:
                yield replace(take, poses=mirror(take.poses), label=left, following=None)


def _jumping_jacks(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    """A high raise to the side, quick and with both arms, over legs that hop apart and back."""
    for take in _takes_of(actions, "shoulder_abduction"):
        bones = standard_bones(median_smoothed(take.poses))
        elbow_heights = bones[:, moving_arm(bones)[0], _UP]
        if elbow_heights.max() < _JACK_MIN_ELBOW_METRES or take.shape.hold.frames:
            continue
        frames = round(rng.uniform(*_JACK_SECONDS) * RATE_HZ)
        bones = stretched(_with_both_arms(bones, rng), frames)
        raised = reach(bones, ARMS)
        _hop_apart(bones, raised / raised.max(), rng)
        yield _like(take, bones, "jumping_jack")


def _hop_apart(bones: Floats, apart: Floats, rng: np.random.Generator) -> None:
    """`apart` goes from 0 to 1 and back. The feet are in the air between those ends."""
    in_air = np.sin(np.pi * apart)
    spread, bend = rng.uniform(*_JACK_LEG_DEGREES), rng.uniform(*_JACK_KNEE_DEGREES)
    thigh, *below_knee = _LEFT_LEG
    for frame, own in enumerate(bones):
        outwards, bent = -spread * apart[frame], bend * (1 - in_air[frame])
        own[thigh] = STANDARD_BONES[thigh] @ rotation(pitch=bent, roll=outwards)
        own[below_knee] = STANDARD_BONES[below_knee] @ rotation(pitch=-bent, roll=outwards)
    bones[:, OTHER_SIDE[_LEFT_LEG]] = bones[:, _LEFT_LEG] * (-1, 1, 1)
    bones[:, 0] = 0
    bones[:, 0, _UP] = rng.uniform(*_JACK_HOP_METRES) * in_air - _ankles(bones)[:, :, _UP].min(1)


def _dumbbell_curls(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    """The recorded elbows rise, and the hand touches the shoulder. These stay by the side."""
    for take in _takes_of(actions, "elbow_flexion")[::_CURLED_TAKES]:
        bones = standard_bones(median_smoothed(take.poses))
        arm = moving_arm(bones)
        is_left = arm is LEFT_ARM
        raised = reach(bones, arm)
        low, high = rng.uniform(*_CURL_LOW_DEGREES), rng.uniform(*_CURL_HIGH_DEGREES)
        swing = rng.uniform(*_CURL_ELBOW_DEGREES)
        inwards = rotation(yaw=rng.uniform(*_CURL_INWARD_DEGREES) * (-1 if is_left else 1))
        hanging = np.linalg.norm(STANDARD_BONES[arm[1:]], axis=-1, keepdims=True) * (0, -1, 0)
        bones[:, ARMS] = STANDARD_BONES[ARMS]
        for own, share in zip(bones, raised / raised.max(), strict=True):
            own[arm[0]] = own[arm[0]] @ rotation(pitch=swing * share)
            own[arm[1:]] = hanging @ rotation(pitch=low + (high - low) * share) @ inwards
        yield _like(take, bones, "elbow_flexion_left" if is_left else "elbow_flexion_right")


def _shallow_squats(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    """The recorded squats are deep, with the feet wide apart."""
    for take in actions.get("squat", []):
        bones = standard_bones(take.poses)
        bones = crossfade(bones[:1], bones, np.full(len(bones), rng.uniform(*_SQUAT_DEPTHS)))
        bones[:, LEGS, _ACROSS] *= rng.uniform(*_SQUAT_WIDTHS)
        bones[:, 0] = 0
        bones[:, 0] = -_ankles(bones).mean(axis=1)
        yield _like(take, bones, "squat")


def _stepping_lunges(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    """The recorded lunges start with the feet apart. These step out from standing, and back."""
    for label in "lunge", "inline_lunge", "side_lunge":
        for take in actions.get(label, []):
            bones = standard_bones(take.poses)
            along = np.linspace(0, 1, len(bones))
            stepped_out = eased(np.minimum(along, 1 - along) / rng.uniform(*_STEP_SHARES))
            bones[:, LEGS] = crossfade(STANDARD_BONES[LEGS], bones[:, LEGS], stepped_out)
            bones[:, 0] = 0
            bones[:, 0] = -_ankles(bones)[:, rng.integers(2)]  # one foot stays where it is
            yield _like(take, bones, label)


def _standing_up(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    """The recorded takes sit down and rise at once. These stay seated in between.

    Until the person stays seated, their way down cannot be told from the start of such a take.
    """
    for take in actions.get("sit_to_stand", []):
        lowest = int(take.poses[:, 0, _UP].argmin())
        frames = round(rng.uniform(*_SEATED_SECONDS) * RATE_HZ)
        parts = [
            replace(take, poses=take.poses[: lowest + 1], label=UNSURE),
            replace(take, poses=np.repeat(take.poses[lowest][None], frames, axis=0), label=IDLE),
            replace(take, poses=take.poses[lowest:], following=None),
        ]
        for part, following in pairwise(parts):
            part.following = following
        if all(len(part.poses) > 1 for part in parts):
            yield from parts


def _small_waves(actions: Actions, rng: np.random.Generator) -> Iterator[Segment]:
    """The recorded waves are mostly of the whole arm. In these only the forearm swings."""
    for take in actions.get("wave", []):
        bones = standard_bones(take.poses)
        heights = from_bones(bones)[:, _WRISTS, _UP]
        highest, side = np.unravel_index(heights.argmax(), heights.shape)
        arm = (LEFT_ARM, RIGHT_ARM)[side]
        aim = bones[highest, arm] @ rotation(pitch=rng.uniform(*_WAVE_FORWARD_DEGREES))
        phases = 2 * np.pi * rng.uniform(*_WAVES_PER_SECOND) * np.arange(len(bones)) / RATE_HZ
        swings = rng.uniform(*_WAVE_DEGREES) * np.sin(phases)
        bones[:, ARMS] = STANDARD_BONES[ARMS]
        bones[:, arm[0]] = aim[0]
        bones[:, arm[1:]] = [aim[1:] @ rotation(roll=swing) for swing in swings]
        yield _like(take, bones, "wave")


def _takes_of(actions: Actions, exercise: str) -> list[Segment]:
    return actions.get(f"{exercise}_left", []) + actions.get(f"{exercise}_right", [])


def _ankles(bones: Floats) -> Floats:
    """(frames, 2, 3)"""
    return from_bones(bones)[:, _ANKLES]


def _like(take: Segment, bones: Floats, label: str) -> Segment:
    """A take of the same person, in the same place."""
    poses = from_bones(bones)
    poses += take.poses[0, 0] - poses[0, 0]
    return replace(take, poses=poses.astype(np.float32), label=label, following=None)


_COMPOSITIONS: dict[Composition, Callable[[Actions, np.random.Generator], Iterator[Segment]]] = {
    "both_arms": _both_arms,
    "other_side": _other_side,
    "jumping_jack": _jumping_jacks,
    "dumbbell_curls": _dumbbell_curls,
    "shallow_squats": _shallow_squats,
    "stepping_lunges": _stepping_lunges,
    "standing_up": _standing_up,
    "small_waves": _small_waves,
}
