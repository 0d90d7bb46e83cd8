"""From one person's landmarks to a body in camera space.

The landmarks' places in the picture are exact, and their depths are guesses. So each joint is put
on the ray through its pixel, at its guessed depth.
"""

import math

import numpy as np
from numpy.typing import NDArray

from kinact_core.camera.blazepose import LANDMARKS, Landmarks
from kinact_core.protocol.frames import INFERRED, NOT_TRACKED, TRACKED, Body
from kinact_core.skeleton.joints import Floats
from kinact_core.skeleton.mediapipe import TRUNK
from kinact_core.skeleton.trackers import MEDIAPIPE, Y_DOWN

_VIEW_DEGREES = 60  # along the picture's longer side, as is usual for webcams and phones
_DECIMALS = 4  # a tenth of a millimetre

_SHOULDERS = [MEDIAPIPE.joints.index(name) for name in ("ShoulderLeft", "ShoulderRight")]
_IS_TRUNK = np.isin(MEDIAPIPE.joints, TRUNK)
_FACE = slice(0, _SHOULDERS[0])
_FACE_WEIGHT = 0.2  # of each of its eleven landmarks, which would otherwise outvote the limbs
_MIN_WEIGHT = 1e-3
_MIN_METRES = 0.3
_DISTANCE_ERROR = 0.1  # as a share of it: bending an arm changes the guess by about this much

# A limb's visibility must rise above the one to show, and fall below the other to hide again.
_SHOWING, _HIDING = 0.8, 0.5

# How slowly each guess is followed.
_DISTANCE_SECONDS = 0.5
_DEPTH_SECONDS = 0.15
_LEAN_SECONDS = 10.0

# The network leans most people towards the camera, and so does a camera that looks down. A lasting
# lean is therefore taken out, up to this many metres of depth for each metre of height.
_MAX_LEAN = 0.45
_MIN_TRUNK_HEIGHT_METRES = 0.1


class Lifter:
    """For one person, whose pictures it must be given in order."""

    def __init__(self) -> None:
        self._distance = _RunningMean(_DISTANCE_SECONDS)
        self._depths = _RunningMean(_DEPTH_SECONDS)
        self._lean = _RunningMean(_LEAN_SECONDS)
        self._metres: float | None = None
        self._is_visible: NDArray[np.bool] = np.zeros(LANDMARKS, bool)

    def body(self, name: str, landmarks: Landmarks, size: Floats, t: float) -> Body:
        """`size` is the picture's width and height."""
        focal_pixels = size.max() / 2 / math.tan(math.radians(_VIEW_DEGREES / 2))
        rays = (landmarks.points - size / 2) / focal_pixels
        distance = self._steady(float(self._distance.add(_distance_of(landmarks, rays), t)))
        depths = (distance + self._depths.add(self._upright_depths(landmarks.world, t), t))[:, None]
        points = np.hstack([rays * depths, depths]) * Y_DOWN

        self._is_visible = landmarks.visibility > np.where(self._is_visible, _HIDING, _SHOWING)
        states = np.where(self._is_visible, TRACKED, np.where(_IS_TRUNK, INFERRED, NOT_TRACKED))
        points[states == NOT_TRACKED] = np.nan
        joints = MEDIAPIPE.kinect_joints(points).round(_DECIMALS)
        return Body(name, joints, MEDIAPIPE.kinect_states(states.tolist()))

    def _steady(self, guess: float) -> float:
        """The distance stays as it is, until the guess has moved further than its usual error."""
        nearest, furthest = guess * (1 - _DISTANCE_ERROR), guess * (1 + _DISTANCE_ERROR)
        self._metres = min(max(self._metres or guess, nearest), furthest)
        return self._metres

    def _upright_depths(self, world: Floats, t: float) -> Floats:
        _, below, depth = world[_SHOULDERS].mean(axis=0)
        lean = np.clip(depth / min(below, -_MIN_TRUNK_HEIGHT_METRES), -_MAX_LEAN, _MAX_LEAN)
        return world[:, 2] - self._lean.add(lean, t) * world[:, 1]


def _distance_of(landmarks: Landmarks, rays: Floats) -> Floats:
    """How far away the hips must be, for the body to have its size in the picture.

    It is the least-squares fit of `world.xy + hips.xy = ray * (world.z + distance)`.
    """
    weights = landmarks.visibility**2 + _MIN_WEIGHT
    weights[_FACE] *= _FACE_WEIGHT
    weights /= weights.sum()
    offsets = landmarks.world[:, :2] - rays * landmarks.world[:, 2:]
    spread = rays - weights @ rays
    distance = (weights @ (spread * offsets)).sum() / (weights @ spread**2).sum()
    return np.asarray(max(distance, _MIN_METRES))


class _RunningMean:
    """A plain mean at first, and then one in which old values fade."""

    def __init__(self, fading_seconds: float) -> None:
        self._fading_seconds = fading_seconds
        self._mean: Floats = np.zeros(())
        self._count = 0
        self._t = 0.0

    def add(self, value: Floats, t: float) -> Floats:
        self._count += 1
        weight = max(1 / self._count, 1 - math.exp(-abs(t - self._t) / self._fading_seconds))
        self._mean, self._t = self._mean + weight * (value - self._mean), t
        return self._mean
