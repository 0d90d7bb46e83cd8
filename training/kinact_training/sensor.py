"""What another body, another room and a real sensor would make of a training stream."""

import numpy as np

from kinact_core.joints import JOINTS, LEGS, OTHER_SIDE, Floats, Ints, indices
from kinact_core.motion import from_bones, rotation, to_bones

_SPINE = indices(["SpineBase", "SpineMid", "SpineShoulder"])


def disturb(
    poses: Floats, joints: Ints, rate_hz: float, tilt_degrees: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Returns the poses as sensed, and (steps, 25) that is 1 where a joint deserves no trust."""
    steps = len(poses)
    build = rng.normal(1, 0.08, len(JOINTS))
    bones = to_bones(poses) * ((build + build[OTHER_SIDE]) / 2)[:, None]
    poses = from_bones(bones) + rng.normal(0, 0.008, poses.shape[1:])
    if rng.random() < 0.15:  # the Kinect v1 places both ends of the spine higher
        poses[:, _SPINE, 1] += rng.uniform(0.03, 0.08)
    still_legs = np.ptp(poses[:, LEGS] - poses[:, :1], axis=0).max() < 0.08

    lean = _wander((steps, 1, 3), rate_hz, rng) * rng.uniform(0, 0.02) * [1, 0, 1]
    poses += (poses[..., 1:2] - poses[:, :1, 1:2] + 0.7) * lean
    poses += _wander(poses.shape, rate_hz, rng) * rng.uniform(0, 0.008)
    poses += rng.normal(0, rng.uniform(0, 0.005), poses.shape)
    tilt = rng.uniform(-tilt_degrees, tilt_degrees)
    poses = poses @ rotation(rng.uniform(-20, 20), tilt, rng.normal(0, 2))

    bad = np.zeros(poses.shape[:2], np.float32)
    for _ in range(rng.poisson(rng.choice([0.0, 0.5, 1.2]) * steps / rate_hz)):
        seconds = rng.uniform(0.07, 0.35) if rng.random() < 0.92 else rng.uniform(0.4, 2.5)
        first, joint = rng.integers(steps), rng.choice(joints)
        run = slice(first, first + max(1, round(seconds * rate_hz)))
        direction = rng.normal(size=3)
        shift = rng.uniform(0.2, 0.45) * direction / np.linalg.norm(direction)
        poses[run, joint] += shift if rng.random() < 0.9 else np.nan
        bad[run, joint] = 1
    if still_legs and rng.random() < 0.3:  # hidden by a table, or out of the picture
        poses[:, LEGS], bad[:, LEGS] = np.nan, 1
    return poses, bad


def _wander(shape: tuple[int, ...], rate_hz: float, rng: np.random.Generator) -> Floats:
    """Noise of unit size that changes over about a second."""
    at = np.arange(shape[0]) / rate_hz
    knots, below = rng.normal(size=(int(at[-1]) + 2, *shape[1:])), at.astype(int)
    share = (at - below)[:, None, None]
    return np.asarray(knots[below] * (1 - share) + knots[below + 1] * share)
