"""Errors whose message is meant for the user.

KinactError
├── BadMessage     a frame or control message that breaks the protocol
├── BadRecording   a recording, labels file or data folder that cannot be used
├── BadModel       a file that is not a usable model
├── UnknownModel   no model of that name
├── BadRequest     an option, parameter or recipe with a wrong value
└── ServerError    the server is unreachable, or refused
"""

from pydantic import ValidationError


class KinactError(Exception):
    """`code` is the stable name that the server sends beside the message."""

    code = "error"


class BadMessage(KinactError):
    code = "bad_message"


class BadRecording(KinactError):
    code = "bad_recording"


class BadModel(KinactError):
    code = "bad_model"


class UnknownModel(KinactError):
    code = "unknown_model"


class BadRequest(KinactError):
    code = "bad_request"


class ServerError(KinactError):
    code = "server_error"


def describe(error: ValidationError) -> str:
    """The first fault as one line: `bodies[0].id: Field required`."""
    fault = error.errors(include_url=False)[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    text = fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "missing" and not isinstance(fault["input"], dict | list):
        text += f", got {str(fault['input'])[:40]!r}"
    return f"{field.lstrip('.')}: {text}" if field else text
