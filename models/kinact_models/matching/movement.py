"""One body's movement in the form that is compared: where its limbs are, ten times a second."""

from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from kinact_core.people.clock import MAX_GAP_SECONDS
from kinact_core.skeleton.joints import STANDARD_POSE, Floats, indices
from kinact_core.skeleton.resampling import at_times

RATE_HZ = 10

# Each limb goes from its first joint to its second. The weight is for its direction.
_LIMBS = (
    ("SpineBase", "Head", 1.5),
    ("ShoulderLeft", "ElbowLeft", 1.0),
    ("ShoulderRight", "ElbowRight", 1.0),
    ("ElbowLeft", "WristLeft", 0.7),
    ("ElbowRight", "WristRight", 0.7),
    ("HipLeft", "KneeLeft", 1.0),
    ("HipRight", "KneeRight", 1.0),
    ("HipLeft", "AnkleLeft", 2.5),
    ("HipRight", "AnkleRight", 2.5),
)
_FROM = indices([first for first, _, _ in _LIMBS])
_TO = indices([second for _, second, _ in _LIMBS])
_WEIGHTS = np.array([weight for _, _, weight in _LIMBS])
_LEFT, _RIGHT = indices(["ShoulderLeft", "HipLeft"]), indices(["ShoulderRight", "HipRight"])
_FACING_STEPS = 4 * RATE_HZ  # the body's facing is averaged over this many
_GLITCH_STEPS = 3  # of the running median


class Movement(NamedTuple):
    times: Floats  # (steps,) on the recording's clock; even, but for its gaps
    limbs: Floats  # (steps, limbs, 3): weighted directions, with the body turned to face us

    def between(self, start: float, end: float) -> Self:
        half_step = 0.5 / RATE_HZ
        first, last = np.searchsorted(self.times, [start - half_step, end + half_step])
        return self._replace(times=self.times[first:last], limbs=self.limbs[first:last])


def movement_of(times: Floats, poses: Floats) -> Movement:
    """From (frames, 25, 3) poses at rising `times`. Joints may be NaN.

    The body's size, place and facing are all gone from it.
    """
    stretches = np.split(times, np.flatnonzero(np.diff(times) > MAX_GAP_SECONDS) + 1)
    even = np.concatenate([np.arange(own[0], own[-1] + 1e-6, 1 / RATE_HZ) for own in stretches])
    poses = at_times(poses, times, even)

    limbs = _filled(poses[:, _TO] - poses[:, _FROM], STANDARD_POSE[_TO] - STANDARD_POSE[_FROM])
    limbs /= np.maximum(np.linalg.norm(limbs, axis=-1, keepdims=True), 1e-6)
    across = _filled(
        poses[:, _RIGHT] - poses[:, _LEFT], STANDARD_POSE[_RIGHT] - STANDARD_POSE[_LEFT]
    )
    across = uniform_filter1d(across.sum(axis=1), _FACING_STEPS, axis=0)
    facing = np.arctan2(across[:, 2], across[:, 0])[:, None]
    cos, sin = np.cos(facing), np.sin(facing)
    x, y, z = np.moveaxis(limbs, -1, 0)
    turned = np.stack([cos * x + sin * z, y, cos * z - sin * x], axis=-1)
    smooth = median_filter(turned, size=(_GLITCH_STEPS, 1, 1), mode="nearest")
    return Movement(even, (smooth * _WEIGHTS[:, None]).astype(np.float32))


def _filled(vectors: Floats, standard: Floats) -> Floats:
    """(steps, vectors, 3) with its gaps bridged. One that is never there is the standard one."""
    filled = np.array(vectors, np.float64)
    steps = np.arange(len(filled))
    for vector, axis in np.ndindex(standard.shape):
        values = filled[:, vector, axis]
        known = np.isfinite(values)
        if known.any():
            values[:] = np.interp(steps, steps[known], values[known])
        else:
            values[:] = standard[vector, axis]
    return filled
