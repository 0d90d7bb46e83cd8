"""Errors whose message is meant for the user.

KinactError
├── BadMessage     a frame or control message that breaks the protocol
├── BadRecording   a recording, labels file or data folder that cannot be used
├── BadModel       a file that is not a usable model
├── BadRequest     an option, parameter or recipe with a wrong value
├── UnknownModel   no model of that name
├── UnknownStream  no live stream of that name
├── UnknownRun     no such run, or it is no longer kept
├── StreamInUse    that stream has a sender already
├── Unauthorized   no token, or a wrong one
├── Forbidden      a web page from elsewhere
├── TooLarge       past a stated limit
├── Stalled        an upload that stopped half way
├── WriteFailed    the disk is full, or gone
├── NoKinect       capture cannot start; the message has the fix
├── NoCamera       the same, for a camera
├── NoPoseEstimator  its extra or its weights are missing; the message has the fix
└── Unavailable    the server is unreachable, or not ready; it is worth trying again
    └── Busy       it is at a limit, or at its capacity
"""

from pydantic import ValidationError

# The one cause of `Unavailable` that every sender waits out. Clients know it by these words.
WARMING_UP_MESSAGE = "the server is warming up; try again in a moment"


class KinactError(Exception):
    """`code` is the stable name that the server sends beside the message, with `status`."""

    code = "error"
    status = 400
    layouts: tuple[str, ...] = ()  # to choose from, if a recording can be read in several


class BadMessage(KinactError):
    code = "bad_message"


class BadRecording(KinactError):
    code = "bad_recording"


class BadModel(KinactError):
    code = "bad_model"


class BadRequest(KinactError):
    code = "bad_request"


class UnknownModel(KinactError):
    code, status = "unknown_model", 404


class UnknownStream(KinactError):
    code, status = "unknown_stream", 404


class UnknownRun(KinactError):
    code, status = "unknown_run", 404


class StreamInUse(KinactError):
    code, status = "stream_in_use", 409


class Unauthorized(KinactError):
    code, status = "unauthorized", 401


class Forbidden(KinactError):
    code, status = "forbidden", 403


class TooLarge(KinactError):
    code, status = "too_large", 413


class Stalled(KinactError):
    code, status = "idle", 408


class WriteFailed(KinactError):
    code = "write_failed"


class NoKinect(KinactError):
    code = "no_kinect"


class NoCamera(KinactError):
    code = "no_camera"


class NoPoseEstimator(KinactError):
    code, status = "no_pose_estimator", 501


class Unavailable(KinactError):
    code, status = "unavailable", 503


class Busy(Unavailable):
    code = "busy"


def from_code(code: str, message: str) -> KinactError:
    """The error that a server reported."""
    kinds: list[type[KinactError]] = [*KinactError.__subclasses__(), Busy]
    error = next((k for k in kinds if k.code == code), KinactError)(message)
    error.code = code
    return error


def describe(error: ValidationError) -> str:
    """The first fault as one line: `bodies[0].id: Field required`."""
    fault = error.errors(include_url=False)[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    text = fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "missing" and not isinstance(fault["input"], dict | list):
        text += f", got {str(fault['input'])[:40]!r}"
    return f"{field.lstrip('.')}: {text}" if field else text
