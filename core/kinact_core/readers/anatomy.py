"""Bone lengths settle a file's units, and show when it cannot be a human body."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from kinact_core.errors import BadRecording
from kinact_core.frames import Body
from kinact_core.joints import JOINTS, PARENTS, STANDARD_POSE, Floats, indices

_UNITS = {"metres": 1.0, "centimetres": 0.01, "millimetres": 0.001}
_SIZES = (0.35, 1.8)  # from a small child to a tall adult, against the standard pose
_LONG_BONE = 0.15  # metres
_FEWEST_BONES = 4
_SAMPLE, _SAMPLES = 120, 100  # bodies judged together; samples tried before giving up
_LOW, _HIGH = (
    indices(["SpineBase", "HipLeft", "HipRight"]),
    indices(["ShoulderLeft", "ShoulderRight"]),
)


class NotABody(BadRecording):
    pass


class Space(NamedTuple):
    """Multiplying by `factors` gives metres in the Kinect's camera space."""

    factors: Floats
    notes: tuple[str, ...] = ()


def find_space(bodies: Iterable[Body]) -> Space:
    """From the first body that is human: a file may start with furniture taken for one."""
    source, fault = iter(bodies), None
    for _ in range(_SAMPLES):
        tracks = defaultdict(list)
        for body in islice(source, _SAMPLE):
            tracks[body.id].append(body.pose())
        for poses in sorted(tracks.values(), key=len, reverse=True):
            try:
                return space_of(np.array(poses))
            except NotABody as error:
                fault = fault or error
    if fault:
        raise fault
    return Space(np.ones(3))


def space_of(poses: Floats) -> Space:
    """For one body's (frames, 25, 3). Raises `NotABody` with the reason."""
    there = np.isfinite(poses).all(axis=-1) & poses.any(axis=-1)
    bones = _bones(poses, there)
    ratios = [length / standard for _, _, length, standard in bones if standard > _LONG_BONE]
    if len(ratios) < _FEWEST_BONES:
        raise NotABody(f"only {there.any(axis=0).sum()} joints have positions, too few for a body")
    size = float(np.median(ratios))
    unit = next((u for u, metres in _UNITS.items() if _SIZES[0] < size * metres < _SIZES[1]), None)
    if unit is None:
        raise NotABody(
            f"its bones would make a person {size * 1.7:.3g} units tall, "
            "which fits none of metres, centimetres and millimetres"
        )
    wrong = [
        (abs(length / size - standard), joint, above, length * _UNITS[unit])
        for joint, above, length, standard in bones
        if length / size > 1.6 * standard + 0.13
        or (standard > _LONG_BONE and length / size < 0.3 * standard)
    ]
    if len(wrong) > 1:  # one is a joint that the sensor could not see
        _, joint, above, metres = max(wrong)
        raise NotABody(
            f"it gives an impossible body: {len(wrong)} bones have the wrong length, such as "
            f"{JOINTS[above]} to {JOINTS[joint]} at {metres:.2f} m; "
            "do the columns hold the joints in another order?"
        )
    factors = np.full(3, _UNITS[unit])
    notes = [] if unit == "metres" else [f"{unit}, from the bone lengths"]
    if _upside_down(poses, there):
        across = np.nansum(np.diff(poses[:, _HIGH, 0]))
        factors *= (-1 if across < 0 else 1, -1, 1)
        notes.append("y points down, as in a depth camera's space, and the person faces the sensor")
    return Space(factors, tuple(notes))


def _bones(poses: Floats, there: Any) -> list[tuple[int, int, float, float]]:
    """Each joint, the nearest one above it that the file has, their distance and the standard."""
    bones = []
    for joint, above in enumerate(PARENTS):
        while above >= 0 and not there[:, above].any():
            above = PARENTS[above]
        if above >= 0 and (both := there[:, joint] & there[:, above]).any():
            length = np.median(np.linalg.norm(poses[both, joint] - poses[both, above], axis=-1))
            standard = np.linalg.norm(STANDARD_POSE[joint] - STANDARD_POSE[above])
            bones.append((joint, above, float(length), float(standard)))
    return bones


def _upside_down(poses: Floats, there: Any) -> bool:
    low, high = poses[:, _LOW][there[:, _LOW]], poses[:, _HIGH][there[:, _HIGH]]
    if not (len(low) and len(high)):
        return False
    spine = high.mean(axis=0) - low.mean(axis=0)
    return bool(spine[1] < -0.7 * np.linalg.norm(spine))
