"""The real clips of exercises, and the usual way to count them: two thresholds on one angle."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.joints import indices

# By clip, the repetitions of each label. They are model-labelled, from sheets of its pictures.
REPETITIONS = {
    "side_raise_both": {"shoulder_abduction_both": 1},
    "side_raise_overhead": {"shoulder_abduction_both": 1},
    "side_raise_seated": {"shoulder_abduction_both": 4},
    "side_raise_seated_left": {"shoulder_abduction_left": 4},
    "side_raise_desk": {"shoulder_abduction_both": 7},
    "side_raise_desk_right": {"shoulder_abduction_right": 7},
    "front_raise_seated": {"shoulder_flexion_left": 1, "shoulder_flexion_right": 1},
    "curls_side": {"elbow_flexion_right": 5, "elbow_flexion_left": 4},
    "curl_left_side": {"elbow_flexion_left": 2},
    "squat": {"squat": 1},
    "lunges_side": {"lunge": 7},
    "jumping_jacks": {"jumping_jack": 7},
}
EMPTY_ROOM = "walk_empty_room"
EMPTY_SECONDS = ((0, 5.8), (20, 22.4), (45.1, 50), (70.2, 74))  # with no part of anyone in view


class AngleRule(NamedTuple):
    joints: tuple[str, str, str]  # the angle is at the middle one
    rest: float  # degrees
    reached: float


RULES = {
    "shoulder": AngleRule(("Hip", "Shoulder", "Elbow"), rest=40, reached=70),
    "jumping_jack": AngleRule(("Hip", "Shoulder", "Elbow"), rest=50, reached=120),
    "elbow": AngleRule(("Shoulder", "Elbow", "Wrist"), rest=140, reached=80),
    "squat": AngleRule(("Hip", "Knee", "Ankle"), rest=160, reached=130),
    "lunge": AngleRule(("Hip", "Knee", "Ankle"), rest=140, reached=110),
}


def count_by_angle(points, label):
    """`points` is (pictures, 25, 2) in pixels. It counts each way from rest to the threshold."""
    rule = next(rule for name, rule in RULES.items() if label.startswith(name))
    side = "Left" if label.endswith("_left") else "Right"
    first, middle, last = points[:, indices([part + side for part in rule.joints])].swapaxes(0, 1)
    turn = (first - middle).view(complex) / (last - middle).view(complex)
    shares = (np.abs(np.angle(turn[:, 0], deg=True)) - rule.rest) / (rule.reached - rule.rest)
    count, at_rest = 0, True
    for share in shares:
        if at_rest and share >= 1:
            count, at_rest = count + 1, False
        elif share <= 0:
            at_rest = True
    return count


def right_and_wrong(counts, events, wanted):
    """An event is wrong if it has another label, is one too many, or was broken off."""
    right = (Counter(counts) & Counter(wanted)).total()
    return right, events - right
