"""kinact's own frames: one a line, or in a JSON array."""

from collections.abc import Iterator
from pathlib import Path

from kinact_core.protocol.errors import BadMessage, BadRecording
from kinact_core.protocol.frames import (
    MAX_FRAME_BYTES,
    Frame,
    decode_usual_frame,
    parse_frame,
    parse_json,
)
from kinact_core.recordings.formats.json.pieces import read_objects
from kinact_core.recordings.rows import Note, without_damaged
from kinact_core.recordings.text import numbered_lines


def read_lines(path: Path, notes: list[Note]) -> Iterator[Frame]:
    return without_damaged(numbered_lines(path, MAX_FRAME_BYTES), _frame, notes)


def read_array(path: Path, notes: list[Note]) -> Iterator[Frame]:
    return read_objects(path, _frame, notes)


def _frame(text: str | bytes) -> Frame:
    """What is no JSON was damaged, and can be left out. A wrong field is the writer's mistake."""
    try:
        return decode_usual_frame(text) or parse_frame(parse_json(text))
    except BadMessage as error:
        cause = str(error).removeprefix("message: ").replace("line 1 column", "column")
        if not cause.startswith("not JSON"):
            raise BadRecording(cause) from None
        raise ValueError(f"it is cut off: {cause}" if "EOF" in cause else cause) from None
