"""What another body, another room and a real sensor would make of a training stream.

Poses are (steps, 25, 3). A pair of numbers is the least and the most that is drawn.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinact_core.simulation.glitches import displace_joint
from kinact_core.skeleton.bones import from_bones, rotation, to_bones
from kinact_core.skeleton.joints import DERIVED, JOINTS, LEGS, OTHER_SIDE, Floats, Ints, indices
from kinact_core.skeleton.resampling import at_frames, blend
from kinact_training.augment.sensor.camera import seen_by_camera
from kinact_training.augment.streams import LIMBS, Stream
from kinact_training.recipe import Augmentation

_SPINE_BASE, _SPINE_MID, _SPINE_TOP = indices(["SpineBase", "SpineMid", "SpineShoulder"])
_HIPS = indices(["HipLeft", "HipRight"])
_SHOULDERS = indices(["ShoulderLeft", "ShoulderRight"])
_ELBOWS = indices(["ElbowLeft", "ElbowRight"])
_WRISTS = indices(["WristLeft", "WristRight"])
_HANDS = indices(["HandLeft", "HandRight"])
_HAND_FROM_ELBOW = next(share for joint, *_, share in DERIVED if joint == "HandLeft")

# Another body.
_BONE_SPREAD = 0.08  # as a share of each bone's length
_LEG_SPREAD = 0.07  # and of all leg bones together
_JOINT_OFFSET_METRES = 0.008

# Another tracker's trunk. Shares are of the way from the hips to the shoulders.
_HALF_HIP_METRES = (0.06, 0.14)
_BASE_RISE_SHARES = (-0.02, 0.2)  # of SpineBase above the hips
_TOP_RISE_SHARES = (-0.02, 0.3)  # of SpineShoulder above the shoulders
_SPINE_BACK_SHARE = 0.04
_SPINE_BACK_SPREAD = 0.05
_SPINE_MID_SHARES = (0.52, 0.6)
_NO_HANDS_SHARE = 0.5  # of other trackers; their hands are derived from the forearms

# Sway and noise. Each stream draws how much it has, from none to these.
_MAX_SWAY = 0.02  # metres aside for each metre above the ankles
_ANKLES_TO_HIPS_METRES = 0.7
_MAX_DRIFT_METRES = 0.008  # of each joint, over about a second
_MAX_JITTER_METRES = 0.005  # of each joint, from step to step

# Where the sensor stands. Its tilt is in the recipe.
_MAX_YAW_DEGREES = 20
_ROLL_SPREAD_DEGREES = 2

# Glitches: for a while, one joint is displaced or missing.
_GLITCHES_PER_SECOND = (0.0, 0.3, 0.9)  # each stream has one of these rates
_BRIEF_GLITCH_SHARE = 0.92
_BRIEF_GLITCH_SECONDS = (0.07, 0.35)
_LONG_GLITCH_SECONDS = (0.4, 2.5)
_GLITCH_METRES = (0.2, 0.45)
_DISPLACED_SHARE = 0.9  # in the other glitches, the joint is missing

# A tracker makes up the legs under a desk.
_LEG_JUMPS_PER_SECOND = (0.3, 2.5)
_LEG_JUMP_STEPS = (0.1, 1.2)  # roughly half of how long a jump takes
_ASTRAY_SHARE = 0.55
_ASTRAY_SPREAD = 0.6  # in radians, roughly

# A camera guesses each joint's depth. Its error changes with each picture, and also drifts.
_DEPTH_JITTER_METRES = (0.01, 0.07)
_MAX_DEPTH_DRIFT_METRES = 0.04


class Sensed(NamedTuple):
    poses: Floats  # NaN where a joint is missing
    bad: Floats  # (steps, 25): 1 where a joint deserves no trust


def disturb(
    stream: Stream,
    joints: Ints,
    rate_hz: float,
    augmentation: Augmentation,
    rng: np.random.Generator,
) -> Sensed:
    """The stream as a sensor might give it. Glitches fall on `joints`, which the model watches."""
    poses = _another_body(stream.poses, rng)
    if rng.random() < augmentation.other_sensor_share:
        _move_trunk(poses, rng)
        if rng.random() < _NO_HANDS_SHARE:
            poses[:, _HANDS] = blend(poses[:, _ELBOWS], poses[:, _WRISTS], _HAND_FROM_ELBOW)
    _add_sway_and_noise(poses, rate_hz, rng)
    is_hidden = np.zeros(poses.shape[:2], bool)
    if augmentation.camera_share and rng.random() < augmentation.camera_share:
        poses, is_hidden = seen_by_camera(poses, stream, rate_hz, rng)
    poses = poses @ _sensor_rotation(augmentation.tilt_degrees, rng)
    if rng.random() < augmentation.poor_depth_share:
        _add_depth_noise(poses, rate_hz, rng)
    if rng.random() < augmentation.made_up_legs_share and not stream.needs[:, 0].any():
        poses = _with_made_up_legs(poses, rate_hz, rng)
    bad = _add_glitches(poses, joints, rate_hz, rng)
    for limb in _hidden_limbs(stream, augmentation, rng):
        is_hidden[:, limb] = True
    poses[is_hidden] = np.nan
    bad[is_hidden] = 1
    return Sensed(poses, bad)


def _hidden_limbs(
    stream: Stream, augmentation: Augmentation, rng: np.random.Generator
) -> list[Ints]:
    """Legs as behind a table, or an arm as behind the body, if no action needs them."""
    shares = np.array([augmentation.hidden_legs_share, *[augmentation.hidden_arm_share] * 2])
    is_hidden = (rng.random(len(LIMBS)) < shares) & ~stream.needs.any(axis=0)
    return list(compress(LIMBS, is_hidden))


def _with_made_up_legs(poses: Floats, rate_hz: float, rng: np.random.Generator) -> Floats:
    """Each leg stays somewhere for a while, and then jumps elsewhere, or back to its own place."""
    bones = to_bones(poses)
    steps = len(bones)
    for thigh, *below_knee in LEGS.reshape(2, -1):
        jumps = rng.random(steps) < rng.uniform(*_LEG_JUMPS_PER_SECOND) / rate_hz
        stay = jumps.cumsum()
        is_astray = rng.random(steps + 1) < _ASTRAY_SHARE
        for part in [thigh], below_knee:
            offsets = rng.normal(0, _ASTRAY_SPREAD, (steps + 1, 1, 3)) * is_astray[:, None, None]
            smooth = gaussian_filter1d(offsets[stay], rng.uniform(*_LEG_JUMP_STEPS), axis=0)
            lengths = np.linalg.norm(bones[:, part], axis=-1, keepdims=True)
            aims = bones[:, part] + lengths * smooth
            bones[:, part] = aims * lengths / (np.linalg.norm(aims, axis=-1, keepdims=True) + 1e-9)
    return from_bones(bones)


def _add_depth_noise(poses: Floats, rate_hz: float, rng: np.random.Generator) -> None:
    depths = poses[..., 2]
    depths += rng.normal(0, rng.uniform(*_DEPTH_JITTER_METRES), depths.shape)
    depths += _slow_noise(depths.shape, rate_hz, rng) * rng.uniform(0, _MAX_DEPTH_DRIFT_METRES)


def _another_body(poses: Floats, rng: np.random.Generator) -> Floats:
    scales = rng.normal(1, _BONE_SPREAD, len(JOINTS))
    scales[LEGS] *= rng.normal(1, _LEG_SPREAD)
    scales = (scales + scales[OTHER_SIDE]) / 2  # left and right are alike
    offsets = rng.normal(0, _JOINT_OFFSET_METRES, (len(JOINTS), 3))
    return from_bones(to_bones(poses) * scales[:, None]) + offsets


def _move_trunk(poses: Floats, rng: np.random.Generator) -> None:
    """Trackers disagree most on the spine and the hips. That must not give a label away."""
    hips = poses[:, _HIPS].mean(axis=1)
    shoulders = poses[:, _SHOULDERS].mean(axis=1)
    to_each_hip = poses[:, _HIPS] - hips[:, None]
    half_width = np.linalg.norm(to_each_hip, axis=-1).mean() + 1e-6
    poses[:, _HIPS] = hips[:, None] + to_each_hip * rng.uniform(*_HALF_HIP_METRES) / half_width

    up = shoulders - hips
    back = np.cross(to_each_hip[:, 1] / half_width, up)

    def offset(rise_shares: tuple[float, float]) -> Floats:
        rise = rng.uniform(*rise_shares)
        return np.asarray(rise * up + rng.normal(_SPINE_BACK_SHARE, _SPINE_BACK_SPREAD) * back)

    poses[:, _SPINE_BASE] = hips + offset(_BASE_RISE_SHARES)
    poses[:, _SPINE_TOP] = shoulders + offset(_TOP_RISE_SHARES)
    mid_share = rng.uniform(*_SPINE_MID_SHARES)
    poses[:, _SPINE_MID] = blend(poses[:, _SPINE_BASE], poses[:, _SPINE_TOP], mid_share)


def _add_sway_and_noise(poses: Floats, rate_hz: float, rng: np.random.Generator) -> None:
    sway = _slow_noise((len(poses), 1, 3), rate_hz, rng) * rng.uniform(0, _MAX_SWAY)
    sway[..., 1] = 0  # nobody sways upwards
    heights = poses[..., 1:2] - poses[:, :1, 1:2] + _ANKLES_TO_HIPS_METRES
    poses += heights * sway
    poses += _slow_noise(poses.shape, rate_hz, rng) * rng.uniform(0, _MAX_DRIFT_METRES)
    poses += rng.normal(0, rng.uniform(0, _MAX_JITTER_METRES), poses.shape)


def _slow_noise(shape: tuple[int, ...], rate_hz: float, rng: np.random.Generator) -> Floats:
    """A random value for each second, blended in between. The first axis is the steps."""
    seconds = np.arange(shape[0]) / rate_hz
    each_second = rng.normal(size=(int(seconds[-1]) + 2, *shape[1:]))
    return at_frames(each_second, seconds)


def _sensor_rotation(max_tilt_degrees: float, rng: np.random.Generator) -> Floats:
    return rotation(
        pitch=rng.uniform(-max_tilt_degrees, max_tilt_degrees),
        yaw=rng.uniform(-_MAX_YAW_DEGREES, _MAX_YAW_DEGREES),
        roll=rng.normal(0, _ROLL_SPREAD_DEGREES),
    )


def _add_glitches(poses: Floats, joints: Ints, rate_hz: float, rng: np.random.Generator) -> Floats:
    """Returns (steps, 25), with 1 where a joint has a glitch."""
    steps = len(poses)
    bad = np.zeros(poses.shape[:2], np.float32)
    expected = rng.choice(_GLITCHES_PER_SECOND) * steps / rate_hz
    for _ in range(rng.poisson(expected)):
        is_brief = rng.random() < _BRIEF_GLITCH_SHARE
        shortest, longest = _BRIEF_GLITCH_SECONDS if is_brief else _LONG_GLITCH_SECONDS
        length = max(1, round(rng.uniform(shortest, longest) * rate_hz))
        first = rng.integers(steps)
        during = slice(first, first + length)
        joint = displace_joint(poses[during], joints, rng, metres=rng.uniform(*_GLITCH_METRES))
        if rng.random() >= _DISPLACED_SHARE:
            poses[during, joint] = np.nan
        bad[during, joint] = 1
    return bad
