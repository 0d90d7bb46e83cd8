"""What a pose estimator would make of a training stream, from one camera's pictures.

It is right across the picture, but guesses depth, and loses what is hidden or out of the picture.
Poses are (steps, 25, 3). A pair of numbers is the least and the most that is drawn.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from kinact_core.skeleton.bones import from_bones, rotation, to_bones
from kinact_core.skeleton.joints import DERIVED, JOINTS, LEGS, Floats, indices, mirror
from kinact_core.skeleton.resampling import blend
from kinact_training.augment.streams import LIMBS, Stream
from kinact_training.data.bones import ARMS, LEFT_ARM, RIGHT_ARM
from kinact_training.data.shapes import facing

Flags = NDArray[np.bool]

_FOREARMS = np.concatenate([LEFT_ARM[1:], RIGHT_ARM[1:]])
_SHOULDERS = indices(["ShoulderLeft", "ShoulderRight"])
_HIPS = indices(["HipLeft", "HipRight"])
_HANDS = indices(["HandLeft", "HandRight"])
_HEAD, _SPINE_BASE, _SPINE_MID, _SPINE_TOP = indices(
    ["Head", "SpineBase", "SpineMid", "SpineShoulder"]
)
_SPINE_MID_SHARE = next(share for joint, *_, share in DERIVED if joint == "SpineMid")

_FRONT_SHARE = 0.35  # of cameras; the others stand anywhere from the left side to the right
_FRONT_DEGREES, _SIDE_DEGREES = 20, 100
_SIDE_ON_DEGREES = 50  # from here on, the trunk hides the further arm

# A bone's depth is wrong by a share of its own depth, width and height, and by a fixed length.
_DEPTH_SCALES = (0.6, 1.35)
_DEPTH_SKEW = np.full(len(JOINTS), 0.1)
_DEPTH_SKEW[LEGS], _DEPTH_SKEW[ARMS], _DEPTH_SKEW[_FOREARMS] = 0.2, 0.2, 0.4
_DEPTH_BIAS_METRES = 0.15 * _DEPTH_SKEW

# Its head is between the ears, its hands are rough, and it can only guess where hips are.
_HEAD_FORWARD_METRES = (0.0, 0.12)
_HAND_SPREAD_METRES = 0.03
_MAX_DRIFT_METRES = np.zeros((len(JOINTS), 3))
_MAX_DRIFT_METRES[_HIPS] = 0.03
_MAX_DRIFT_METRES[[*_SHOULDERS, _HEAD]] = 0.015, 0.015, 0.03
_MAX_DRIFT_METRES[_HANDS] = 0.025
_MAX_DISTANCE_DRIFT_METRES = 0.05  # of the whole body
_DRIFT_SECONDS = (0.15, 0.6)

_HIDDEN_ARM_SHARE = 0.8  # of side-on streams
_EMERGING_METRES = (0.0, 0.25)  # a hidden arm is seen once its wrist has moved this far
_MAX_GLIMPSE_SHARE = 0.2  # of the time, in which a hidden joint is given all the same
_GLIMPSE_SECONDS = 0.15
_COPYING_SHARE = 0.5  # of streams, in whose glimpses the hidden arm copies the other

_CLOSE_UP_SHARE = 0.4  # of the streams in which no action needs the legs
_LOWER_EDGE_METRES = (-0.45, 0.05)  # of the picture, above the hips
_UPPER_EDGE_METRES = (0.9, 1.5)


def seen_by_camera(
    poses: Floats, stream: Stream, rate_hz: float, rng: np.random.Generator
) -> tuple[Floats, Flags]:
    """The poses as estimated, and (steps, 25) for the joints that the estimator leaves out."""
    widest = _FRONT_DEGREES if rng.random() < _FRONT_SHARE else _SIDE_DEGREES
    yaw = rng.uniform(-widest, widest)
    is_hidden = np.zeros(poses.shape[:2], bool)
    poses = poses @ rotation(-facing(poses[0]))
    poses[:, _HEAD, 2] -= rng.uniform(*_HEAD_FORWARD_METRES)
    poses[:, _HANDS] += rng.normal(0, _HAND_SPREAD_METRES, (len(_HANDS), 3))
    if abs(yaw) > _SIDE_ON_DEGREES and rng.random() < _HIDDEN_ARM_SHARE:
        shoulder_depths = (poses[0, _SHOULDERS] @ rotation(yaw))[:, 2]
        poses, is_hidden = _behind_the_trunk(
            poses, stream, int(shoulder_depths.argmax()), rate_hz, rng
        )
    if rng.random() < _CLOSE_UP_SHARE and not stream.needs[:, 0].any():
        is_hidden |= _out_of_the_picture(poses, rate_hz, rng)
    poses = _with_drift(_with_guessed_depth(poses @ rotation(yaw), rng), rate_hz, rng)
    poses[:, [_SPINE_BASE, _SPINE_MID, _SPINE_TOP]] = _spine_between_hips_and_shoulders(poses)
    return poses, is_hidden


def _with_drift(poses: Floats, rate_hz: float, rng: np.random.Generator) -> Floats:
    drift = gaussian_filter1d(
        rng.normal(size=poses.shape), rng.uniform(*_DRIFT_SECONDS) * rate_hz, axis=0
    )
    drift *= rng.random() / drift.std()
    drift[:, _HIPS] = (drift[:, _HIPS] + drift[:, _HIPS[:1]]) / 2  # they move mostly together
    poses = poses + drift * _MAX_DRIFT_METRES
    poses[..., 2] += drift[:, _SPINE_BASE, 2:] * _MAX_DISTANCE_DRIFT_METRES
    return np.asarray(poses)


def _spine_between_hips_and_shoulders(poses: Floats) -> Floats:
    """(steps, 3, 3): its base, middle and top, as they are derived for a source that has none."""
    base, top = poses[:, _HIPS].mean(axis=1), poses[:, _SHOULDERS].mean(axis=1)
    return np.stack([base, blend(base, top, _SPINE_MID_SHARE), top], axis=1)


def _with_guessed_depth(poses: Floats, rng: np.random.Generator) -> Floats:
    bones = to_bones(poses)
    shares = rng.normal(size=(len(JOINTS), 3)) * _DEPTH_SKEW[:, None]
    shares[:, 2] += rng.uniform(*_DEPTH_SCALES)
    depths = (bones * shares).sum(axis=-1) + rng.normal(0, _DEPTH_BIAS_METRES)
    bones[:, 1:, 2] = depths[:, 1:]  # bone 0 is the position of the hips
    return from_bones(bones)


def _behind_the_trunk(
    poses: Floats, stream: Stream, side: int, rate_hz: float, rng: np.random.Generator
) -> tuple[Floats, Flags]:
    """The arm of that side, 0 for left, comes into view only for an exercise of its own."""
    arm = LIMBS[1 + side]
    is_exercised = (stream.needs[:, 1 + side] > 0) & (stream.needs[:, 0] == 0)
    wrist = poses[:, arm[1]] - poses[:, _SHOULDERS[side]]
    last_at_rest = np.maximum.accumulate(np.where(is_exercised, 0, np.arange(len(poses))))
    moved = np.linalg.norm(wrist - wrist[last_at_rest], axis=-1)
    is_behind = moved <= rng.uniform(*_EMERGING_METRES)

    if rng.random() < _COPYING_SHARE:
        bones, steps = to_bones(poses), np.flatnonzero(~is_exercised)
        bones[np.ix_(steps, arm)] = mirror(bones)[np.ix_(steps, arm)]
        poses = from_bones(bones)
    is_hidden = np.zeros(poses.shape[:2], bool)
    is_hidden[:, arm] = (is_behind & ~_glimpses(len(poses), rate_hz, rng))[:, None]
    return poses, is_hidden


def _out_of_the_picture(poses: Floats, rate_hz: float, rng: np.random.Generator) -> Flags:
    heights = poses[..., 1] - poses[:, :1, 1]
    is_outside = heights < rng.uniform(*_LOWER_EDGE_METRES)
    is_outside |= heights > rng.uniform(*_UPPER_EDGE_METRES)
    is_hidden = np.zeros_like(is_outside)
    for limb in LIMBS:
        is_hidden[:, limb] = is_outside[:, limb] & ~_glimpses(len(poses), rate_hz, rng)[:, None]
    return is_hidden


def _glimpses(steps: int, rate_hz: float, rng: np.random.Generator) -> Flags:
    """(steps,): brief runs of steps."""
    noise = gaussian_filter1d(rng.normal(size=steps), _GLIMPSE_SECONDS * rate_hz)
    return np.asarray(noise < np.quantile(noise, rng.uniform(0, _MAX_GLIMPSE_SHARE)))
