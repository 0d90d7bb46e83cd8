"""Writing recordings and labels. Nothing is overwritten, and no half line is ever left."""

import csv
import io
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from kinact_core.files import whole_file
from kinact_core.protocol.errors import BadRequest, WriteFailed
from kinact_core.protocol.frames import Frame, frame_message
from kinact_core.protocol.messages import encode
from kinact_core.recordings.labels import COLUMNS, FORMULA_STARTS, Span

_SYNC_SECONDS = 2.0  # the most that a power cut can lose


class LineFile:
    """A new file that gets each line at once and whole, so that a crash leaves it readable."""

    def __init__(self, path: Path) -> None:
        self.path = path
        refuse_existing(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("xb", buffering=0)
        self._size, self._synced = 0, time.monotonic()

    def write(self, line: str) -> None:
        data = line.encode()
        try:
            done = 0
            while done < len(data):
                done += self._file.write(data[done:])
            if time.monotonic() > self._synced + _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            self._file.truncate(self._size)
            raise WriteFailed(f"{self.path}: {error.strerror}") from None
        self._size += len(data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        if not self._size:
            self.path.unlink()


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise BadRequest(f"{path} exists, and kinact overwrites no recording; choose another name")


def check_new_recording(path: Path) -> None:
    if path.suffix.lower() != ".jsonl":
        raise BadRequest(f"{path}: a recording is named NAME.jsonl")
    refuse_existing(path)


def frame_line(frame: Frame) -> str:
    return encode(frame_message(frame)) + "\n"


def label_line(span: Span | None) -> str:
    """The header for None."""
    row = span[: len(COLUMNS)] if span else COLUMNS
    return csv_line(map(as_text, row))


def as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()


def write_frames(path: Path, frames: Iterable[Frame]) -> None:
    """Write a new recording, whole or not at all."""
    refuse_existing(path)
    with whole_file(path, overwrite=False) as file:
        for frame in frames:
            file.write(frame_line(frame).encode())
