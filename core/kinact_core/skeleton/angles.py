"""The angles of a pose, in degrees. Each is about 0 in someone who stands with hanging arms.

`angles_of` is a plain loop, so that numba can compile it for the recogniser.
"""

import numpy as np

from kinact_core.skeleton.joints import JOINTS, Floats, Ints, indices

# A line goes from one joint to another.
_DOWN_THE_TRUNK = ("SpineShoulder", "SpineBase")
_OUTWARDS = ("Shoulder{other}", "Shoulder{side}")

_BETWEEN_LINES = {
    "shoulder": ("Shoulder{side}", "Elbow{side}", *_DOWN_THE_TRUNK),
    "elbow": ("Shoulder{side}", "Elbow{side}", "Elbow{side}", "Wrist{side}"),
    "wrist": ("Elbow{side}", "Wrist{side}", "Wrist{side}", "HandTip{side}"),
    "hip": ("Hip{side}", "Knee{side}", *_DOWN_THE_TRUNK),
    "knee": ("Hip{side}", "Knee{side}", "Knee{side}", "Ankle{side}"),
}
# These are 0 where their two lines are square to each other.
_FROM_SQUARE = {
    "arm_out": ("Shoulder{side}", "Elbow{side}", *_OUTWARDS),
    "leg_out": ("Hip{side}", "Ankle{side}", *_OUTWARDS),
    "thigh_out": ("Hip{side}", "Knee{side}", *_OUTWARDS),
    "shin_out": ("Knee{side}", "Ankle{side}", *_OUTWARDS),
    "ankle": ("Ankle{side}", "Knee{side}", "Ankle{side}", "Foot{side}"),
}
_OF_LIMBS = _BETWEEN_LINES | _FROM_SQUARE

# `both` is the mean of the sides that are seen, and `difference` how far apart the two are.
SIDES = ("left", "right", "both", "difference")
# These go by the sensor's axes. Leaning or turning to the right is positive.
TRUNK_ANGLES = ("trunk_forward", "trunk_side", "trunk_turn")
ANGLES = (*(f"{limb}_{side}" for limb in _OF_LIMBS for side in SIDES), *TRUNK_ANGLES)

_LINE_ENDS = np.array(  # (limbs, left or right, 4)
    [
        [
            indices([joint.format(side=side, other=other) for joint in ends])
            for side, other in (("Left", "Right"), ("Right", "Left"))
        ]
        for ends in _OF_LIMBS.values()
    ]
)
_TRUNK_ENDS = indices(["SpineBase", "SpineShoulder", "ShoulderLeft", "ShoulderRight"])
_FIRST_FROM_SQUARE = len(_BETWEEN_LINES)
_COUNT, _SIDE_COUNT = len(ANGLES), len(SIDES)


def limb_and_side(angle: str) -> tuple[str, str]:
    """`arm_out_left` gives `arm_out` and `left`. The trunk has no side."""
    if angle in TRUNK_ANGLES:
        return angle, ""
    limb, _, side = angle.rpartition("_")
    return limb, side


def joints_of(angle: str) -> set[str]:
    """The joints that an angle is taken from."""
    limb, side = limb_and_side(angle)
    ends = _LINE_ENDS[list(_OF_LIMBS).index(limb)] if side else _TRUNK_ENDS
    if side in ("left", "right"):
        ends = ends[SIDES.index(side)]
    return {JOINTS[joint] for joint in ends.flat}


def angles_of(poses: Floats) -> Floats:
    """(steps, 25, 3) as (steps, ANGLES). An angle is NaN where its joints are."""
    angles = np.empty((len(poses), _COUNT))
    for step in range(len(poses)):
        pose, row = poses[step], angles[step]
        for limb in range(len(_LINE_ENDS)):
            left = _between_lines(pose, _LINE_ENDS[limb, 0])
            right = _between_lines(pose, _LINE_ENDS[limb, 1])
            if limb >= _FIRST_FROM_SQUARE:
                left, right = 90 - left, 90 - right
            both = right if np.isnan(left) else left if np.isnan(right) else (left + right) / 2
            at = _SIDE_COUNT * limb
            row[at], row[at + 1], row[at + 2], row[at + 3] = left, right, both, abs(left - right)
        row[-3], row[-2], row[-1] = _trunk_angles(pose)
    return angles


def _between_lines(pose: Floats, ends: Ints) -> float:
    product = first_squared = second_squared = 0.0
    for axis in range(3):
        first = pose[ends[1], axis] - pose[ends[0], axis]
        second = pose[ends[3], axis] - pose[ends[2], axis]
        product += first * second
        first_squared += first * first
        second_squared += second * second
    if not first_squared * second_squared > 0:
        return np.nan
    cosine = product / np.sqrt(first_squared * second_squared)
    return float(np.degrees(np.arccos(min(max(cosine, -1.0), 1.0))))


def _trunk_angles(pose: Floats) -> tuple[float, float, float]:
    base, top, left, right = _TRUNK_ENDS
    turn = np.arctan2(pose[right, 2] - pose[left, 2], pose[right, 0] - pose[left, 0])
    x = pose[top, 0] - pose[base, 0]
    up = pose[top, 1] - pose[base, 1]
    z = pose[top, 2] - pose[base, 2]
    forwards = np.sin(turn) * x - np.cos(turn) * z
    rightwards = np.cos(turn) * x + np.sin(turn) * z
    return (
        float(np.degrees(np.arctan2(forwards, up))),
        float(np.degrees(np.arctan2(rightwards, np.hypot(forwards, up)))),
        float(np.degrees(turn)),
    )


HELPERS = (_between_lines, _trunk_angles)  # what the compiled `angles_of` calls
