"""Which angle an action is measured by, where no recipe names it."""

from collections.abc import Collection, Sequence

import numpy as np

from kinact_core.skeleton.angles import ANGLES, joints_of, limb_and_side
from kinact_core.skeleton.joints import Floats

# Each angle's range is multiplied by this before the largest is taken. A hip or a shoulder carries
# the limb below it, and the trunk all of the upper body. A sensor measures the tips badly.
_IMPORTANCE = {
    "shoulder": 1.4,
    "elbow": 1.0,
    "wrist": 0.5,
    "hip": 1.2,
    "knee": 1.0,
    "leg_out": 1.4,
    "ankle": 0.5,
    "trunk_forward": 1.8,
    "trunk_side": 1.8,
    "trunk_turn": 1.2,
}
_BOTH_SIDES_BONUS = 1.2  # so `both` wins where one side moves two thirds as far as the other
_LEAST_DEGREES = 5  # an action that moves no angle this far has none

MAIN_ANGLES = tuple(
    angle
    for angle in ANGLES
    if limb_and_side(angle)[0] in _IMPORTANCE and not angle.endswith("difference")
)
_COLUMNS = [ANGLES.index(angle) for angle in MAIN_ANGLES]
_JOINTS_OF = [joints_of(angle) for angle in MAIN_ANGLES]
_WEIGHTS = np.array(
    [
        _IMPORTANCE[limb] * (_BOTH_SIDES_BONUS if side == "both" else 1)
        for limb, side in map(limb_and_side, MAIN_ANGLES)
    ]
)
_DIFFERENCES = [
    ANGLES.index(f"{limb}_difference" if side == "both" else angle)
    for angle, (limb, side) in zip(MAIN_ANGLES, map(limb_and_side, MAIN_ANGLES), strict=True)
]


def choose_main_angle(traces: Sequence[Floats], joints: Collection[str]) -> tuple[str, bool] | None:
    """The angle among `joints` that moves most in these repetitions, and whether it rises."""
    known = set(joints)
    scores = np.zeros((len(traces), len(MAIN_ANGLES)))
    for own, trace in zip(scores, traces, strict=True):
        ranges = trace.max(axis=0) - trace.min(axis=0)
        has_its_sides = ~np.isnan(ranges[_DIFFERENCES])
        own[has_its_sides] = (_WEIGHTS * ranges[_COLUMNS])[has_its_sides]
    usual = np.median(scores, axis=0) * [needed <= known for needed in _JOINTS_OF]
    best = int(usual.argmax())
    if not usual[best] >= _LEAST_DEGREES * _WEIGHTS[best]:
        return None
    votes = [_rise_over_fall(trace[:, _COLUMNS[best]]) for trace in traces]
    return MAIN_ANGLES[best], bool(np.nanmedian(votes) >= 0)


def _rise_over_fall(degrees: Floats) -> float:
    """Positive if the angle gets further above its first value than below it."""
    return float(degrees.max() + degrees.min() - 2 * degrees[0])
