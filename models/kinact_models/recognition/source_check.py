"""Whether a source gives what the model needs: upright bodies, metres, its joints and seconds.

A sender's mistake would otherwise give wrong counts in silence. The frames that have bodies are
judged in windows, so a mistake is found wherever it begins.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import compress

import numpy as np

from kinact_core.people.clock import Tick
from kinact_core.protocol.frames import Body, Frame
from kinact_core.skeleton.joints import ARM_PARTS, JOINTS, LEGS, Floats, indices, obtainable
from kinact_models.network.poses import clean

UNUSABLE_BODIES = (
    "joints: no body has the size and shape of a person; "
    "expected metres in camera space, in the Kinect SDK's joint order"
)

_WINDOW_FRAMES = 30
_NEARLY_ALL = 0.9  # of a window's frames
_SHORTEST_FRAME_SECONDS = 1 / 1200  # 30 frames a second, timed in minutes, come 1/1800 apart
# Size cannot tell inches from centimetres, or feet from decimetres: the body may be a child's.
_SMALL_UNITS = {
    "millimetres": 0.001,
    "centimetres or inches": 0.01,
    "decimetres or feet": 0.1,
}
_UPRIGHT = 0.5  # the share of y in a body's way up, from which it is upright: a lean of 60°
_ALONG_AXIS = 0.8  # its share of another axis, from which it points along that one
_NEAREST_METRES = 0.4  # no sensor sees hips that are closer
_FURTHEST_BELOW_METRES = 1.6  # or further above or below itself than this
_FRAMES_PER_SAMPLE = 3
_HIPS, _SHOULDERS = indices(["SpineBase", "SpineShoulder"])
_KNEES = indices(["KneeLeft", "KneeRight"])

# A model copes without these, as behind a table or seen from the side; but not without both arms.
_LEGS = {JOINTS[joint] for joint in LEGS}
_ARMS = [{joint + side for joint in ARM_PARTS} for side in ("Left", "Right")]
_LIMBS = {"the legs are": _LEGS, "the left arm is": _ARMS[0], "the right arm is": _ARMS[1]}


class _Fault(Enum):
    JUMPS = "t: it falls, or jumps by over 2, at nearly every frame; expected seconds"
    COARSE = (
        "t: it stands still or goes up in whole numbers, as a frame number or whole seconds would; "
        "expected each frame's own time in seconds, such as 12.033"
    )
    SPARSE = (
        "t: it goes up by 2 a frame; if it is a frame number, give seconds instead, "
        "and if it is seconds, the frames are too few to show a movement"
    )
    DENSE = (
        "t: it goes up so little that there would be over 1,200 frames a second; "
        "expected seconds, and the time at which the sensor saw each frame"
    )
    UNITS = "joints: they are in {units}; expected metres"
    UPSIDE_DOWN = (
        "joints: the body is upside down; expected y to point up. "
        "From a depth camera's space, negate x and y"
    )
    Z_UP = "joints: z points up; expected y up, and z away from the sensor"
    ON_ITS_SIDE = (
        "joints: the body lies on its side; unless the person is lying down, "
        "the sensor is on its side, and the joints must be turned so that y points up"
    )


@dataclass(slots=True)
class _Window:
    """What the latest frames that had bodies showed. Keeping the frames would slow a server."""

    first_t: float
    last: Frame
    frames: int = 0
    was_upright: bool = False
    turns: set[_Fault | None] = field(default_factory=set)  # of the body, until it is upright
    with_people: int = 0
    restarts: int = 0
    whole_steps: int = 0  # of `t`, by 0, 1 or 2
    tiny_steps: int = 0

    def add(self, frame: Frame, tick: Tick, passed: float, people_in_view: int) -> None:
        self.last = frame
        self.frames += 1
        if self.frames % _FRAMES_PER_SAMPLE == 0 and not self.was_upright:
            pose, position = clean(frame.bodies[0].pose())
            x, y, z = _way_up(pose)
            self.was_upright = y > _UPRIGHT
            self.turns.add(_turn(x, y, z, position))
        if people_in_view:
            self.with_people += 1
        if tick is Tick.RESTARTED:
            self.restarts += 1
        elif passed % 1 == 0:
            self.whole_steps += 1
        elif 0 < passed < _SHORTEST_FRAME_SECONDS:
            self.tiny_steps += 1

    def lasting_turn(self) -> _Fault | None:
        """The way in which the body was turned all through the window, if it was."""
        return next(iter(self.turns)) if len(self.turns) == 1 and not self.was_upright else None

    def clock_fault(self) -> _Fault | None:
        if self.restarts >= _NEARLY_ALL * self.frames:
            return _Fault.JUMPS
        if self.whole_steps >= _NEARLY_ALL * self.frames:
            mean_step = (self.last.t - self.first_t) / (self.frames - 1)
            return _Fault.SPARSE if mean_step == 2 else _Fault.COARSE
        if self.tiny_steps >= _NEARLY_ALL * self.frames:
            return _Fault.DENSE
        return None


class SourceCheck:
    def __init__(self, joints: Sequence[str]) -> None:
        self._lacking = list(joints)
        self._last_gaps = b""  # which joints the last body lacked
        self._frames_with_bodies = 0
        self._person_seen = False
        self._upright_seen = False
        self._faults: dict[_Fault, str] = {}  # each with its message, from when it was first found
        self._last_t = math.nan
        self._window: _Window | None = None

    def see(self, frame: Frame, tick: Tick, people_in_view: int) -> str | None:
        """Returns what a live sender should now be told. It is told of each fault once."""
        passed, self._last_t = frame.t - self._last_t, frame.t
        if not frame.bodies:
            return None
        if self._lacking:
            self._note_joints(frame)
        self._frames_with_bodies += 1
        if people_in_view:
            self._person_seen = True
        window = self._window = self._window or _Window(frame.t, frame)
        window.add(frame, tick, passed, people_in_view)
        if window.frames < _WINDOW_FRAMES:
            return None
        news = self._judge(window)
        if news is None and self._frames_with_bodies == _WINDOW_FRAMES:
            return self._missing_part()
        return news

    def refusal(self) -> str | None:
        """At the end of a file: why its result cannot be right, if it cannot."""
        if self._window and self._window.frames >= _WINDOW_FRAMES // 3:
            self._judge(self._window)
        for fault, message in self._faults.items():
            if not self._may_be_real(fault):
                return message
        return self._missing_part()

    def warnings(self) -> list[str]:
        """What looks like a mistake, but may be what really happened."""
        found = [message for fault, message in self._faults.items() if self._may_be_real(fault)]
        for name, joints in _LIMBS.items():
            if self._person_seen and joints.intersection(self._lacking):
                found.append(f"joints: {name} never given, so some actions cannot be found")
        return found

    def _may_be_real(self, fault: _Fault) -> bool:
        """People lie down; and one who was upright before may be doing a handstand."""
        if fault in (_Fault.UPSIDE_DOWN, _Fault.Z_UP):
            return self._upright_seen
        return fault in (_Fault.ON_ITS_SIDE, _Fault.SPARSE, _Fault.DENSE)

    def _missing_part(self) -> str | None:
        if not self._frames_with_bodies:
            return None
        if not self._person_seen:
            return UNUSABLE_BODIES
        lacking_arms = [arm for arm in _ARMS if arm.intersection(self._lacking)]
        optional = _LEGS | lacking_arms[0] if len(lacking_arms) == 1 else _LEGS
        if needed := [joint for joint in self._lacking if joint not in optional]:
            return (
                f"joints: the model needs {', '.join(needed)}, which are never given "
                "and cannot be derived from their neighbours"
            )
        return None

    def _note_joints(self, frame: Frame) -> None:
        for body in frame.bodies:
            gaps = np.isnan(body.joints).tobytes()
            if gaps == self._last_gaps:
                continue
            self._last_gaps = gaps
            # A joint that is there but not tracked is hidden, which the model can cope with.
            given = ~np.isnan(body._replace(states=None).pose()[:, 0])
            known = obtainable(compress(JOINTS, given))
            self._lacking = [joint for joint in self._lacking if joint not in known]

    def _judge(self, window: _Window) -> str | None:
        """Returns the message of a fault that is new."""
        self._window, last = None, window.last
        self._upright_seen |= window.was_upright
        few_people = window.with_people <= window.frames // 2
        units = _small_units(last.bodies[0]) if few_people else None
        fault = _Fault.UNITS if units else window.clock_fault() or window.lasting_turn()
        if fault is None or fault in self._faults:
            return None
        message = fault.value.format(units=units)
        if window.frames < self._frames_with_bodies:
            message += f" (near t = {last.t:.12g})"
        self._faults[fault] = message
        return message


def _way_up(pose: Floats) -> list[float]:
    """From the knees to the shoulders, which is still upwards in someone who bends over."""
    top, low = pose[_SHOULDERS], pose[_KNEES].sum(axis=0) / 2
    way = top - (pose[_HIPS] if math.isnan(low[0]) else low)
    return list((way / (math.hypot(*way) + 1e-9)).tolist())


def _turn(x: float, y: float, z: float, position: Floats) -> _Fault | None:
    if math.isnan(position[0]):
        return None
    if y < -_UPRIGHT:
        return _Fault.UPSIDE_DOWN
    out_of_sight = position[2] < _NEAREST_METRES or abs(position[1]) > _FURTHEST_BELOW_METRES
    if abs(z) > _ALONG_AXIS and out_of_sight:
        return _Fault.Z_UP
    return _Fault.ON_ITS_SIDE if max(abs(x), abs(z)) > _ALONG_AXIS else None


def _small_units(body: Body) -> str | None:
    """The unit in which a body that is no person in metres would be one."""
    pose = body.pose()
    if not np.isnan(clean(pose)[1][0]):
        return None
    for name, metres in _SMALL_UNITS.items():
        if not np.isnan(clean(pose * metres)[1][0]):
            return name
    return None
