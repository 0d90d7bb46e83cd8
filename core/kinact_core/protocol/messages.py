"""What the server sends. These are plain dicts at run time, and the source of the OpenAPI page."""

from typing import Any, Literal, NotRequired

import msgspec
import numpy as np
from typing_extensions import TypedDict

from kinact_core.protocol.frames import FrameMessage

IDLE = "idle"
LOST = "lost"  # why a run is cut short whose sender did not come back


class UsualAngle(TypedDict):
    """An action's main angle, as its correct takes had it."""

    angle: str
    rest_degrees: float
    peak_degrees: float


class ModelInfo(TypedDict):
    name: str
    labels: list[str]
    joints: list[str]
    rate_hz: float
    early_confidence: float
    min_confidence: float
    angles: dict[str, UsualAngle]  # by action; empty for a model that has learnt none


class Counts(TypedDict):
    counts: dict[str, int]
    counts_by_person: dict[str, dict[str, int]]


class Hello(Counts):
    type: Literal["hello"]
    stream: str
    run: str
    device: str
    min_confidence: float
    model: ModelInfo
    resumed: bool  # the client was in this run before
    cursor: int  # how many of the run's event messages came before this
    continues: str | None  # the run whose counts were carried over into this one
    reset: NotRequired[bool]


class Prediction(TypedDict):
    type: Literal["prediction"]
    t: float
    body: str
    person: int
    position: list[float]
    label: str
    confidence: float
    scores: dict[str, float]
    progress: float
    trust: list[float]
    event: int | None  # the id of the action that is decided and has not ended
    degrees: float | None  # that action's main angle now
    counts: dict[str, int]  # this person's own


class Measures(TypedDict):
    """Of one repetition. What the source or the model cannot give is None."""

    angle: str | None
    rest_degrees: float | None
    peak_degrees: float | None
    out_seconds: float | None
    hold_seconds: float | None
    back_seconds: float | None
    quality: float | None
    faults: list[str]


class Event(TypedDict):
    type: Literal["event"]
    phase: Literal["decided", "ended"]
    id: int
    body: str
    person: int
    label: str
    confidence: float
    start: float
    decided_at: float
    end: NotRequired[float]
    completed: NotRequired[bool]
    count: NotRequired[int]
    measures: NotRequired[Measures]


class Ack(TypedDict):
    type: Literal["ack"]
    t: float


class Summary(Counts):
    type: Literal["summary"]
    frames: int
    cut_short: NotRequired[str]  # why a resumable run had no `end`: LOST, or an error's code


class Problem(TypedDict):
    code: str
    message: str


class Error(Problem):
    type: Literal["error"]
    fatal: bool


class Dropped(TypedDict):
    type: Literal["dropped"]
    count: int


class Missed(TypedDict):
    type: Literal["missed"]
    count: int | None  # of event messages; None if the server no longer knows the run


Message = Hello | Prediction | Event | Ack | Summary | Error | Dropped | Missed


class CurvePoint(TypedDict):
    fraction: float
    label: str
    confidence: float


class Classification(TypedDict):
    model: str
    body: str
    label: str
    confidence: float
    scores: dict[str, float]
    decided_fraction: float | None
    curve: list[CurvePoint]
    mean_trust: dict[str, float]
    warnings: list[str]


class Detection(Counts):
    model: str
    events: list[Event]
    warnings: list[str]  # what may have made the result wrong
    frames: NotRequired[list[FrameMessage]]
    predictions: NotRequired[list[Prediction]]


class StreamInfo(Counts):
    name: str
    run: str
    model: str
    frames: int
    people: int
    watchers: int
    fps: float
    latency_ms: float
    waiting: bool  # for its sender to come back
    continues: str | None


class RunInfo(Counts):
    run: str
    stream: str
    model: str
    continues: str | None
    started_at: str  # ISO 8601, in UTC
    ended_at: str | None
    cut_short: str | None


class RunDetails(RunInfo):
    events: list[Event]  # the ended ones
    whole: bool  # False if its earliest events are no longer kept


class Runs(TypedDict):
    runs: list[RunInfo]
    kept_seconds: float


class Skeleton(TypedDict):
    joints: list[str]
    parents: list[int]  # −1 for the root


class Models(TypedDict):
    default: str
    device: str
    models: list[ModelInfo]
    problems: list[str]  # files in the models' folder that are not served, and why
    skeleton: Skeleton
    max_upload_bytes: int
    camera: bool  # whether this client may send pictures


class Streams(TypedDict):
    streams: list[StreamInfo]
    recent: dict[str, str]  # by stream, the last run that ended and is still kept
    demo: str | None  # the stream of `kinact demo`, whose joints can be displaced


def error_message(code: str, message: str, *, fatal: bool = False) -> Error:
    return {"type": "error", "code": code, "message": message, "fatal": fatal}


def no_measures(angle: str | None = None) -> Measures:
    return {
        "angle": angle,
        "rest_degrees": None,
        "peak_degrees": None,
        "out_seconds": None,
        "hold_seconds": None,
        "back_seconds": None,
        "quality": None,
        "faults": [],
    }


def missed_text(message: Missed) -> str:
    if message["count"] is None:
        return "the server no longer has the run, so its last events may have been missed"
    return f"{message['count']} event messages were missed while the connection was lost"


def _as_builtin(value: Any) -> Any:
    """msgspec takes no numpy number, not even one that passes for a `float` everywhere else."""
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a message cannot hold a {type(value).__name__}")


_encode = msgspec.json.Encoder(enc_hook=_as_builtin).encode


def encode(message: Any) -> str:
    """NaN and infinities become null."""
    return _encode(message).decode()
