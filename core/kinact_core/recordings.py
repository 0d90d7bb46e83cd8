"""Recordings on disk. The command line, REST and training all read through `read_frames`."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import ijson

from kinact_core.errors import BadMessage, BadRecording
from kinact_core.frames import MAX_FRAME_BYTES, Frame, frame_message, parse_frame, parse_json
from kinact_core.messages import encode

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def read_frames(path: Path) -> Iterator[Frame]:
    """The frames of a recording, one at a time. The layout is told from the content.

    The error names the place and the cause, but not the file: the caller knows it by a better
    name than an upload's.
    """
    try:
        with path.open("rb") as file:
            start = file.read(MAX_FRAME_BYTES).removeprefix(_BYTE_ORDER_MARK).lstrip()
        if not start:
            raise BadRecording("the recording is empty")
        reader = next((read for fits, read in _READERS if fits(start)), None)
        if reader is None:
            raise BadRecording(
                'not a recording: expected one JSON frame a line, or {"frames": [...]}'
            )
        frame = None
        for frame in reader(path):
            yield frame
        if frame is None:
            raise BadRecording("the recording has no frames")
    except OSError as error:
        raise BadRecording(error.strerror) from None


def read_named(path: Path) -> Iterator[Frame]:
    """`read_frames`, with the file's name in its errors."""
    try:
        yield from read_frames(path)
    except BadRecording as error:
        raise BadRecording(f"{path}: {error}") from None


def write_frames(path: Path, frames: Iterable[Frame]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(encode(frame_message(frame)) + "\n" for frame in frames)


def _read_lines(path: Path) -> Iterator[Frame]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_FRAME_BYTES + 1), ""), 1):
            if not line.isspace():
                try:
                    yield parse_frame(parse_json(line.rstrip("\n")))
                except BadMessage as error:
                    cause = str(error).removeprefix("message: ").replace("line 1 column", "column")
                    raise BadRecording(f"line {number}: {cause}") from None


def _read_document(path: Path) -> Iterator[Frame]:
    with path.open("rb") as file:
        if file.read(3) != _BYTE_ORDER_MARK:
            file.seek(0)
        count = 0
        try:
            for value in ijson.items(file, "frames.item", use_float=True):
                yield parse_frame(value)
                count += 1
        except BadMessage as error:
            raise BadRecording(f"frames[{count}].{error}") from None
        except ijson.JSONError as error:
            cause = str(error).splitlines()[0]
            raise BadRecording(f"frames[{count}]: not JSON ({cause})") from None


_READERS: tuple[tuple[Callable[[bytes], Any], Callable[[Path], Iterator[Frame]]], ...] = (
    (re.compile(rb'\{((?!"bodies").)*?"frames"\s*:\s*\[', re.DOTALL).match, _read_document),
    (re.compile(rb"\{").match, _read_lines),
)
