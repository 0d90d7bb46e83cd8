"""Frames: checked where they come in, and numpy arrays from there on.

msgspec decodes the usual frame, quickly. Whatever it declines goes to pydantic, which takes the
rarer spellings too, and names the field of a fault.
"""

import math
import struct
from itertools import chain
from typing import Annotated, Any, Literal, NamedTuple, NotRequired

import msgspec
import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SkipValidation,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import from_json
from typing_extensions import TypedDict

from kinact_core.protocol.errors import BadMessage, describe
from kinact_core.skeleton.joints import JOINTS, Floats, from_v1

MAX_BODIES = 6
MAX_FRAME_BYTES = 64 * 1024
MAX_NESTING = 200  # pydantic's parser sets it
NOT_TRACKED, INFERRED, TRACKED = 0, 1, 2  # a joint's states
_V1_JOINTS = 20
_MAX_ID_LENGTH = 128
_MISSING = (np.nan, np.nan, np.nan)
_PACKERS = {
    joints: struct.Struct(f"{3 * joints}d").pack_into for joints in (len(JOINTS), _V1_JOINTS)
}


class Body(NamedTuple):
    """A body as its source gave it."""

    id: str
    joints: Floats  # (25, 3), or (20, 3) from a Kinect v1: metres in camera space, NaN if lacking
    states: list[int] | None = None  # one for each joint

    def pose(self) -> Floats:
        """(25, 3) in the Kinect v2 order, with NaN for the joints that are not tracked too."""
        joints = self.joints
        if self.states and NOT_TRACKED in self.states:
            joints = np.where(np.array(self.states)[:, None] == NOT_TRACKED, np.nan, joints)
        return joints if len(joints) == len(JOINTS) else from_v1(joints)

    def has_joints(self) -> bool:
        """Files fill the place of a body that is not there with zeros or blanks."""
        return bool(abs(self.joints[0, 2]) > 0 or np.nan_to_num(self.joints, neginf=0).any())


class Frame(NamedTuple):
    t: float
    bodies: list[Body]


def _id_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _whole_skeleton(joints: list[Any]) -> list[Any]:
    if len(joints) not in (len(JOINTS), _V1_JOINTS):
        raise ValueError(f"expected 25 joints (Kinect v2) or 20 (Kinect v1), got {len(joints)}")
    return joints


_Coordinate = Annotated[float, Field(strict=True)] | None


class BodyMessage(TypedDict):
    id: Annotated[str, Field(min_length=1, max_length=_MAX_ID_LENGTH), BeforeValidator(_id_as_text)]
    joints: Annotated[
        list[tuple[_Coordinate, _Coordinate, _Coordinate] | None],
        Field(fail_fast=True),
        AfterValidator(_whole_skeleton),
    ]
    states: NotRequired[
        Annotated[list[Annotated[int, Field(ge=0, le=2)]], Field(fail_fast=True)] | None
    ]


class FrameMessage(TypedDict):
    t: Annotated[float, Field(strict=True, allow_inf_nan=False)]
    bodies: Annotated[list[BodyMessage], Field(max_length=MAX_BODIES, fail_fast=True)]
    # Only in `detect`'s reply, where the clock starts again. A sender's own value is ignored.
    restart: NotRequired[SkipValidation[bool]]


_validate = TypeAdapter(FrameMessage).validator.validate_python


class _UsualBody(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=_MAX_ID_LENGTH)] | int
    joints: list[tuple[float, float, float] | None]
    states: list[Annotated[int, msgspec.Meta(ge=NOT_TRACKED, le=TRACKED)]] | None = None


class _UsualFrame(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    t: float
    bodies: Annotated[list[_UsualBody], msgspec.Meta(max_length=MAX_BODIES)]
    type: Literal["frame"] = "frame"


_decode_usual = msgspec.json.Decoder(_UsualFrame).decode


def decode_usual_frame(text: str | bytes) -> Frame | None:
    """None for any other message, sound or not. That is for `parse_json` and `parse_frame`."""
    if len(text) > MAX_FRAME_BYTES:
        return None
    try:
        message = _decode_usual(text)
    except (msgspec.DecodeError, UnicodeError):
        return None
    bodies = []
    for body in message.bodies:
        name, points, states = str(body.id), body.joints, body.states
        if len(points) not in _PACKERS or len(name) > _MAX_ID_LENGTH:
            return None
        if states is not None and len(states) != len(points):
            return None
        bodies.append(Body(name, _as_array(points), states))
    if len(bodies) > 1 and len({body.id for body in bodies}) < len(bodies):
        return None
    return Frame(message.t, bodies)


def parse_json(text: str | bytes) -> dict[str, Any]:
    """One message or line as an object. NaN passes, because Python's `json` writes it."""
    if len(text) > MAX_FRAME_BYTES:
        raise BadMessage(f"message: longer than the limit of {MAX_FRAME_BYTES} bytes")
    try:
        value = from_json(text)
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise BadMessage(f"message: nested deeper than the limit of {MAX_NESTING}") from None
        raise BadMessage(f"message: not JSON ({error})") from None
    if not isinstance(value, dict):
        raise BadMessage("message: expected a JSON object with `t` and `bodies`")
    return value


def parse_frame(value: Any) -> Frame:
    """Check a decoded frame. The error names the field."""
    try:
        message: FrameMessage = _validate(value)
    except ValidationError as error:
        raise BadMessage(describe(error)) from None
    bodies = [_parse_body(body, at) for at, body in enumerate(message["bodies"])]
    if len(bodies) > 1:
        ids = [body.id for body in bodies]
        for at, name in enumerate(ids):
            if name in ids[:at]:
                raise BadMessage(f"bodies[{at}].id: {name!r} stands twice in this frame")
    return Frame(message["t"], bodies)


def _parse_body(body: BodyMessage, at: int) -> Body:
    points: list[Any] = body["joints"]
    if None in points:
        points = [point or _MISSING for point in points]
    joints = np.fromiter(chain.from_iterable(points), np.float64, 3 * len(points)).reshape(-1, 3)
    if (states := body.get("states")) is not None and len(states) != len(points):
        raise BadMessage(
            f"bodies[{at}].states: expected {len(points)}, one per joint, got {len(states)}"
        )
    return Body(body["id"], joints, states)


def _as_array(points: list[Any]) -> Floats:
    """Several times as fast as `np.array`. A point may be None."""
    if not all(points):
        points = [point or _MISSING for point in points]
    joints = np.empty((len(points), 3))
    _PACKERS[len(points)](joints.data, 0, *chain.from_iterable(points))
    return joints


def frame_message(frame: Frame) -> FrameMessage:
    """A frame as it is sent and stored. Its joints and states may be arrays or lists."""
    bodies: list[BodyMessage] = []
    for name, joints, states in frame.bodies:
        body: BodyMessage = {"id": str(name), "joints": _points(joints)}
        if states is not None:
            body["states"] = np.asarray(states).tolist()
        bodies.append(body)
    return {"t": float(frame.t), "bodies": bodies}


def checked_frame(frame: Frame) -> Frame:
    """A program's own frame, as a server would take it after it was sent."""
    try:
        message = frame_message(frame)
    except (AttributeError, TypeError, ValueError) as error:
        raise BadMessage(
            "frame: expected Frame(t, [Body(id, joints), ...]) with x, y and z for each joint "
            f"({error})"
        ) from None
    return parse_frame(message)


def _points(joints: Any) -> list[Any]:
    """As lists, with None for a joint that is not finite."""
    if not isinstance(joints, np.ndarray):
        joints = [_MISSING if point is None else point for point in joints]
    points: list[Any] = np.asarray(joints, float).tolist()
    if math.isfinite(sum(chain.from_iterable(points))):
        return points
    return [point if math.isfinite(sum(point)) else None for point in points]
