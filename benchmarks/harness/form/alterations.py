"""Real raises of one arm, done worse in a known way. They are conditions, as in `conditions.py`."""

from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
from scipy.spatial.transform import Rotation

from kinact_core.skeleton.joints import ARM_PARTS, JOINTS, LEGS, indices

BASE, TOP = indices(["SpineBase", "SpineShoulder"])
UPPER_BODY = np.setdiff1d(range(len(JOINTS)), [*LEGS, *indices(["HipLeft", "HipRight"])])
RAISES = ("shoulder_flexion", "shoulder_abduction")


def correct_raises(examples):
    """Each run of correct raises of one kind and side, cut out as a recording of its own."""
    for example in examples:
        for (label, correct), run in groupby(
            example.spans, lambda span: (span.label, span.correct)
        ):
            if correct and label.startswith(RAISES):
                spans = tuple(run)
                frames = [
                    each for each in example.frames() if spans[0].start <= each.t <= spans[-1].end
                ]
                yield replace(example, frames=frames.copy, spans=spans)


class Arm:
    """The one that the recording's first span raises."""

    def __init__(self, poses, spans):
        side = "Left" if spans[0].label.endswith("left") else "Right"
        other = "Right" if side == "Left" else "Left"
        self.joints = indices([part + side for part in ARM_PARTS])
        self.shoulder, (self.elbow, self.wrist) = JOINTS.index("Shoulder" + side), self.joints[:2]
        self.upper = poses[:, self.elbow] - poses[:, self.shoulder]
        self.down = poses[:, BASE] - poses[:, TOP]
        self.outwards = poses[:, self.shoulder] - poses[:, JOINTS.index("Shoulder" + other)]
        self.degrees = between(self.upper, self.down)
        self.rest = np.nanquantile(self.degrees, 0.05)


def between(first, second):
    return np.degrees(np.arccos(np.clip((unit(first) * unit(second)).sum(-1), -1, 1)))


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def turn(poses, joints, pivot, axes, degrees):
    """In place, each frame about its own axis."""
    vectors = np.nan_to_num(unit(axes) * np.reshape(degrees, (-1, 1)))
    matrices = Rotation.from_rotvec(vectors, degrees=True).as_matrix()
    centre = poses[:, [pivot]]
    poses[:, joints] = centre + (poses[:, joints] - centre) @ matrices.transpose(0, 2, 1)


def raised_share(times, arm, spans):
    """For each frame, how far the arm is on its way to its repetition's peak; and that peak."""
    peaks = np.full(len(times), np.nanmax(arm.degrees))
    for span in spans:
        inside = (times >= span.start) & (times <= span.end)
        peaks[inside] = np.nanmax(arm.degrees[inside])
    return np.clip((arm.degrees - arm.rest) / (peaks - arm.rest), 0, 1)


def small(times, poses, spans, rng, peak):
    """The arm stays in the plane in which it passes the horizontal."""
    arm = Arm(poses, spans)
    wanted = np.minimum(arm.rest + raised_share(times, arm, spans) * (peak - arm.rest), arm.degrees)
    axes = np.cross(arm.down, arm.upper)
    usual_axis = np.nanmean(axes[abs(arm.degrees - 80) < 30], axis=0)
    aim = Rotation.from_rotvec(np.nan_to_num(wanted)[:, None] * unit(usual_axis), degrees=True)
    aims = aim.apply(arm.down)
    turn(poses, arm.joints, arm.shoulder, np.cross(arm.upper, aims), between(arm.upper, aims))
    return times, poses, spans


def leaning(times, poses, spans, rng, way, steady, degrees=25):
    """Away from the raised arm, or back; throughout, or as the arm rises."""
    arm = Arm(poses, spans)
    share = np.ones(len(times)) if steady else raised_share(times, arm, spans)
    towards = -arm.outwards if way == "aside" else np.broadcast_to([0.0, 0.0, 1.0], arm.down.shape)
    turn(poses, UPPER_BODY, BASE, np.cross(-arm.down, towards), degrees * share)
    return times, poses, spans


def bent(times, poses, spans, rng, degrees=80):
    """The elbow is held at that angle, with the forearm turned on in the way of the raise."""
    arm = Arm(poses, spans)
    forearm = poses[:, arm.wrist] - poses[:, arm.elbow]
    turn(
        poses, arm.joints[1:], arm.elbow, np.cross(forearm, arm.upper), between(forearm, arm.upper)
    )
    axis = np.nanmean(np.cross(arm.down, arm.upper)[abs(arm.degrees - 80) < 30], axis=0)
    square_axes = np.cross(arm.upper, np.cross(axis, arm.upper))
    turn(poses, arm.joints[1:], arm.elbow, square_axes, np.full(len(times), degrees))
    return times, poses, spans


# Each with the fault that it should give.
ALTERATIONS = {
    "raised to 49": (partial(small, peak=49), "small_range"),
    "leaning aside with the raise": (partial(leaning, way="aside", steady=False), "trunk_lean"),
    "leaning back with the raise": (partial(leaning, way="back", steady=False), "trunk_lean"),
    "leaning aside throughout": (partial(leaning, way="aside", steady=True), "trunk_lean"),
    "leaning back throughout": (partial(leaning, way="back", steady=True), "trunk_lean"),
    "elbow bent by 80": (bent, "bent_elbow"),
}
