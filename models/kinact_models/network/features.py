"""From a body's poses to the network's input. Training and serving both come through here.

Everything is taken in the body's own frame: centred on the hips, turned to face the sensor, and
scaled to a standard adult. So size, place and facing do not matter to the network.
"""

from typing import Any

import numpy as np
from numba import njit

from kinact_core.skeleton.cleaning import HIPS, MAX_SCALE, MIN_SCALE
from kinact_core.skeleton.joints import JOINTS, STANDARD_POSE, Floats, Ints, indices
from kinact_models.compiling import compiled
from kinact_models.network.poses import distance, locate, scale_of
from kinact_models.network.traversal import tree_parents, visiting_order
from kinact_models.store.config import FEATURES, ModelConfig

# A joint's columns. The first four each begin an x, y and z.
POSITION = 0  # away from its place in the standard pose
BONE = 3  # from its parent among the model's joints
VELOCITY = 6
DRIFT = 9  # away from its usual place in the last seconds
MISSING = 12
STRETCH = 13  # how much longer than usual its bone is
JOLT = 14  # the size of the change in its velocity
DRIFT_SIZE = 15

# Each column is multiplied by its gain, so that an ordinary movement is about 1.
_POSITION_GAIN = 3
_BONE_GAIN = 4
_VELOCITY_GAIN = 2.5
_DRIFT_GAIN = 8
_MISSING_GAIN = 2
_STRETCH_GAIN = 15
_DRIFT_SIZE_GAIN = 6

_MEMORY_SECONDS = 2.0  # how slowly size, facing and the usual pose follow the body

_COUNT = len(JOINTS)
_TWO_WALKS = np.array(visiting_order(JOINTS, "tree") * 2)
_LEFT_SHOULDER, _RIGHT_SHOULDER = indices(["ShoulderLeft", "ShoulderRight"]).tolist()
_LEFT_HIP, _RIGHT_HIP = indices(["HipLeft", "HipRight"]).tolist()

_MEMORY = np.dtype(
    [
        ("steps", "f8"),
        ("scale", "f8"),
        ("across", "f8", 2),  # x and z of the line from the left side to the right
        ("pose", "f8", (_COUNT, 3)),
        ("velocity", "f8", (_COUNT, 3)),
        ("usual_position", "f8", (_COUNT, 3)),
        ("usual_length", "f8", _COUNT),
    ]
)


class Features:
    """Prepares a model's input. What it knows of one body so far is in that body's memory.

    features = Features(model.config)
    memory = features.new_memory()
    x = features(poses, memory)  # (steps, 25, 3) → (steps, joints, FEATURES)
    """

    def __init__(self, config: ModelConfig) -> None:
        self._joints = indices(config.network.joints)
        self._parents = self._joints[tree_parents(config.network.joints)]
        self._rate_hz = config.rate_hz

    @staticmethod
    def new_memory(bodies: int = 1) -> Any:
        memory: Any = np.zeros(bodies, _MEMORY)
        memory["pose"] = STANDARD_POSE
        return memory

    def __call__(self, poses: Floats, memory: Any) -> Floats:
        return self.of_bodies(poses, memory, np.zeros(len(poses), int))

    def of_bodies(self, poses: Floats, memories: Any, rows: Ints) -> Floats:
        """Each pose is the next step of the body whose memory is in that row."""
        return _extract(poses, memories, rows, self._joints, self._parents, self._rate_hz)


@compiled(error_model="numpy")
def _extract(
    poses: Floats, memories: Any, rows: Ints, joints: Ints, parents: Ints, rate_hz: float
) -> Floats:
    out = np.empty((len(poses), len(joints), FEATURES), np.float32)
    pose, hips, scratch = np.empty((_COUNT, 3)), np.empty(3), np.empty(_COUNT)
    position, bone, velocity = np.empty(3), np.empty(3), np.empty(3)
    for step in range(len(poses)):
        memory = memories[rows[step]]
        last_pose = memory["pose"]
        _copy(poses[step], pose)
        _fill_missing(pose, last_pose)
        if memory["steps"] == 0:
            _copy(pose, last_pose)
        memory["steps"] += 1
        # The weight of this step in the running averages: a plain mean at first, then a fading one.
        weight = max(1 / memory["steps"], 1 / (_MEMORY_SECONDS * rate_hz))

        locate(pose, HIPS, hips, scratch)
        scale = min(max(scale_of(pose, scratch), MIN_SCALE), MAX_SCALE)
        memory["scale"] += weight * (scale - memory["scale"])
        unit = 1 / memory["scale"]
        yaw = _follow_facing(pose, memory["across"], weight)
        cos, sin = np.cos(yaw), np.sin(yaw)

        for at in range(len(joints)):
            joint, parent, columns = joints[at], parents[at], out[step, at]
            for axis in range(3):
                position[axis] = (pose[joint, axis] - hips[axis]) * unit
                bone[axis] = (pose[joint, axis] - pose[parent, axis]) * unit
                velocity[axis] = (pose[joint, axis] - last_pose[joint, axis]) * unit * rate_hz
            _turn(position, cos, sin)
            _turn(bone, cos, sin)
            _turn(velocity, cos, sin)

            usual, last_velocity = memory["usual_position"][joint], memory["velocity"][joint]
            columns[JOLT] = _soft(distance(velocity, last_velocity))
            for axis in range(3):
                usual[axis] += weight * (position[axis] - usual[axis])
                last_velocity[axis] = velocity[axis]
                from_standard = position[axis] - STANDARD_POSE[joint, axis]
                columns[POSITION + axis] = _soft(_POSITION_GAIN * from_standard)
                columns[BONE + axis] = _soft(_BONE_GAIN * bone[axis])
                columns[VELOCITY + axis] = _soft(_VELOCITY_GAIN * velocity[axis])
                columns[DRIFT + axis] = _soft(_DRIFT_GAIN * (position[axis] - usual[axis]))
            columns[DRIFT_SIZE] = _soft(_DRIFT_SIZE_GAIN * distance(position, usual))
            columns[MISSING] = _MISSING_GAIN * np.isnan(poses[step, joint, 0])

            length = distance(pose[joint], pose[parent]) * unit
            memory["usual_length"][joint] += weight * (length - memory["usual_length"][joint])
            columns[STRETCH] = _soft(_STRETCH_GAIN * (length - memory["usual_length"][joint]))
        _copy(pose, last_pose)
    return out


@njit(inline="always")
def _copy(pose: Floats, out: Floats) -> None:
    """numba's own `out[:] = pose` takes ten times as long."""
    for joint in range(_COUNT):
        for axis in range(3):
            out[joint, axis] = pose[joint, axis]


@njit()
def _fill_missing(pose: Floats, last_pose: Floats) -> None:
    """A missing joint keeps the place that it last had beside its neighbour.

    The tree is walked twice, since the first walk may start among joints that are all missing.
    """
    for visit in range(1, len(_TWO_WALKS)):
        neighbour, joint = _TWO_WALKS[visit - 1], _TWO_WALKS[visit]
        if np.isnan(pose[joint, 0]):
            for axis in range(3):
                moved = pose[neighbour, axis] + last_pose[joint, axis]
                pose[joint, axis] = moved - last_pose[neighbour, axis]
    if np.isnan(pose[0, 0]):  # no joint at all was there
        pose[:] = last_pose


@njit()
def _follow_facing(pose: Floats, across: Floats, weight: float) -> float:
    """Update the running line across the shoulders and hips. Returns its yaw, in radians."""
    for at, axis in enumerate((0, 2)):
        shoulders = pose[_RIGHT_SHOULDER, axis] - pose[_LEFT_SHOULDER, axis]
        width = shoulders + pose[_RIGHT_HIP, axis] - pose[_LEFT_HIP, axis]
        across[at] += weight * (width - across[at])
    return float(np.arctan2(across[1], across[0]))


@njit(inline="always")
def _turn(vector: Floats, cos: float, sin: float) -> None:
    x, z = vector[0], vector[2]
    vector[0] = cos * x + sin * z
    vector[2] = cos * z - sin * x


@njit()
def _soft(value: float) -> float:
    """Linear near zero and bounded by 4, so that small movements show and wild ones do no harm."""
    return 4 * value / (3 + abs(value))
