"""The files that `kinact detect` writes beside what it prints."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from kinact_core.files import whole_file, write_whole
from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.messages import Detection
from kinact_core.recordings.writing import as_text, csv_line
from kinact_core.reports import tables

_OWN_HEADERS = tuple(
    ",".join(columns).encode() for columns in (tables.EVENT_COLUMNS, tables.STEP_COLUMNS)
)


def check_report(path: Path, files: list[Path]) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise BadRequest(f"report: expected a file NAME.html, got {str(path)!r}")
    if len(files) != 1:
        raise BadRequest(f"report: it is of one recording, and {len(files)} were given")


def write_report(path: Path, file: Path, detection: Detection) -> None:
    from kinact_core.reports.summary import PlannedEvent, render

    events = cast(list[PlannedEvent], detection["events"])
    page = render({"title": file.name, "events": events, "notes": detection["warnings"]})
    write_whole(path, page.encode(errors="replace"))


def check_table(path: Path) -> None:
    """Recordings and labels are CSV files too, so only an earlier table is overwritten."""
    if path.suffix.lower() != ".csv":
        raise BadRequest(f"csv: expected a file NAME.csv, got {str(path)!r}")
    if path.exists() and not is_table(path):
        raise BadRequest(f"csv: {path} exists, and `detect` did not write it; choose another name")


def is_table(path: Path) -> bool:
    if path.suffix.lower() != ".csv" or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(max(map(len, _OWN_HEADERS))).startswith(_OWN_HEADERS)


class Table:
    """The model's labels are among its columns, so its header waits for the first row."""

    def __init__(self, out: BinaryIO, of_steps: bool) -> None:
        self._out = out
        self._rows = tables.step_rows if of_steps else tables.event_rows
        self._columns = tables.STEP_COLUMNS if of_steps else tables.EVENT_COLUMNS
        self._has_header = False

    def add(self, file: Path, detection: Detection) -> None:
        for row in self._rows(str(file), detection):
            if not self._has_header:
                self._columns = tuple(row)
                self.ensure_header()
            self._out.write(
                csv_line(as_text(row[name]) for name in self._columns).encode(errors="replace")
            )

    def ensure_header(self) -> None:
        if not self._has_header:
            self._out.write(csv_line(self._columns).encode())
            self._has_header = True


@contextmanager
def new_table(path: Path, of_steps: bool) -> Iterator[Table]:
    with whole_file(path) as out:
        table = Table(out, of_steps)
        yield table
        table.ensure_header()
