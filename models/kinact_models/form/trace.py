"""From a person's poses and the network's trust to angles that can be believed."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinact_core.skeleton.angles import ANGLES, joints_of
from kinact_core.skeleton.joints import Floats, indices
from kinact_models.network.poses import angles_of

DISTRUSTED = 0.5
_LEAST_SEEN_SHARE = 0.6  # of a repetition's steps, for an angle to be measured at all
_NOISY_DEGREES = 4.0  # the median second difference, which 1.5 cm of noise in depth gives
_SMOOTHING_STEPS = 5
_JOINTS_OF = [joints_of(angle) for angle in ANGLES]
_FORWARD, _TURN = ANGLES.index("trunk_forward"), ANGLES.index("trunk_turn")


class Tracer:
    """For a model that gives a trust for each of `joints`. Other joints are believed."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._joints = indices(joints)
        # (joints, ANGLES): 1 where the angle is taken from the joint
        self._uses = np.array([[float(joint in each) for each in _JOINTS_OF] for joint in joints])

    def angles(self, poses: Floats, trust: Sequence[list[float]]) -> Floats:
        """(steps, ANGLES), with NaN where an angle has a joint that is missing or distrusted."""
        angles = angles_of(poses)
        if min(map(min, trust)) < DISTRUSTED:
            # A missing joint is distrusted too, but a `both` angle can do without its side.
            glitches = (np.array(trust) < DISTRUSTED) & ~np.isnan(poses[:, self._joints, 0])
            angles[glitches @ self._uses > 0] = np.nan
        return angles


def bridged(angles: Floats) -> Floats:
    """The *trace*: these angles without gaps. One that is seen too seldom is NaN throughout."""
    angles = angles.copy()
    unseen = np.isnan(angles)
    for column in np.flatnonzero(unseen.any(axis=0) != unseen.all(axis=0)):
        steps = np.flatnonzero(~unseen[:, column])
        if len(steps) < _LEAST_SEEN_SHARE * len(angles):
            angles[:, column] = np.nan
        else:
            angles[:, column] = np.interp(np.arange(len(angles)), steps, angles[steps, column])
    # From the first step, so that it does not jump by 360 for someone who faces away.
    angles[:, _TURN] = (angles[:, _TURN] - angles[0, _TURN] + 180) % 360 - 180
    return angles


def is_noisy(trace: Floats) -> bool:
    """A trunk moves smoothly, so the jitter of its lean shows how noisy the source's depth is."""
    lean = trace[:, _FORWARD].tolist()
    jitter = sorted(abs(a - 2 * b + c) for a, b, c in zip(lean, lean[1:], lean[2:], strict=False))
    return bool(jitter) and jitter[len(jitter) // 2] > _NOISY_DEGREES


def smoothed(trace: Floats) -> Floats:
    """A running mean, so that noise is not taken for the peak."""
    reach = _SMOOTHING_STEPS // 2
    padded = np.pad(trace, ((reach, reach), (0, 0)), mode="edge")
    return np.asarray(sliding_window_view(padded, _SMOOTHING_STEPS, axis=0).mean(axis=-1))
