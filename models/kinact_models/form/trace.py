"""From a person's poses and the network's trust to angles that can be believed."""

from collections.abc import Sequence

import numpy as np

from kinact_core.skeleton.angles import ANGLES, joints_of
from kinact_core.skeleton.joints import Floats, indices
from kinact_models.network.poses import angles_of

DISTRUSTED = 0.5
_LEAST_SEEN_SHARE = 0.6  # of a repetition's steps, for an angle to be measured at all
_JOINTS_OF = [joints_of(angle) for angle in ANGLES]
_TURN = ANGLES.index("trunk_turn")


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

    def trace(self, poses: Floats, trust: Sequence[list[float]]) -> Floats:
        """The same, with the gaps bridged. An angle that is seen too seldom is NaN throughout."""
        angles = self.angles(poses, trust)
        seen = ~np.isnan(angles)
        shares = seen.mean(axis=0)
        steps = np.arange(len(angles))
        for column in np.flatnonzero((shares > 0) & (shares < 1)):
            known = seen[:, column]
            if shares[column] < _LEAST_SEEN_SHARE:
                angles[:, column] = np.nan
            else:
                angles[:, column] = np.interp(steps, steps[known], angles[known, column])
        # From the first step, so that it does not jump by 360 for someone who faces away.
        angles[:, _TURN] = (angles[:, _TURN] - angles[0, _TURN] + 180) % 360 - 180
        return angles
