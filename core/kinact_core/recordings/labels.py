"""`NAME.labels.csv`: which action happens when in `NAME.jsonl`."""

import math
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from kinact_core.protocol.errors import BadRecording
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.tables import read_table
from kinact_core.recordings.values import Notation, decimal_marks

UNSURE = "?"  # the label of a stretch that a network sees in training, but may say anything of
COLUMNS = ("start", "end", "label", "body")  # that kinact writes; a person may add others
FORMULA_STARTS = ("=", "+", "-", "@", "'")
# A Kinect's id as a spreadsheet formats it: 72057594037928243.0, or 72,057,594,037,928,243.
_FORMATTED_ID = re.compile(r"(\d{15,}|\d{1,3}(?:[,.\s]\d{3}){5,})(?:[.,]00?)?")
_MARKS = dict.fromkeys(("1", "1.0", "true", "yes"), True)
_MARKS |= dict.fromkeys(("0", "0.0", "false", "no"), False)


class Span(NamedTuple):
    start: float
    end: float
    label: str
    body: str | None = None
    correct: bool | None = None  # whether it was done well, if somebody has marked that

    def not_in_view(self) -> str:
        who = "nobody is" if self.body is None else f"body {self.body!r} is not"
        when = f" at {self.start:g} to {self.end:g} s" if math.isfinite(self.start) else ""
        return f"{who} in view for {self.label!r}{when}"

    def is_of(self, body: str) -> bool:
        """A spreadsheet rounds a Kinect's 17-digit id, to 7.20576E+16 or to 15 digits."""
        if self.body is None or self.body in (body, f"{body}.0"):
            return True
        if not (body.isdecimal() and re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d|\d{15}0+", self.body)):
            return False
        digits = min(sum(map(str.isdecimal, self.body.upper().partition("E")[0])), 15)
        return math.isclose(
            float(self.body.replace(",", ".")), float(body), rel_tol=10 ** (1 - digits)
        )


def labels_path(recording: Path) -> Path:
    return recording.with_suffix(".labels.csv")


def label_key(label: str) -> str:
    """Spellings with the same key are one label: `Side tap` is `side_tap`."""
    return "_".join(unicodedata.normalize("NFC", label.casefold()).replace("-", " ").split())


def read_labels(path: Path) -> list[Span]:
    """The spans that are not idle, by start."""
    spans = [span for span, _ in read_label_rows(path)]
    return [span for span in spans if label_key(span.label) != IDLE]


def read_label_rows(path: Path) -> list[tuple[Span, dict[str, str]]]:
    """Every row, by start: its span, and its cells in the other columns."""
    rows = read_table(path, ("start", "end", "label"))
    marks = decimal_marks(row[column] for _, row in rows for column in ("start", "end"))
    labelled = [
        (
            _span(row, marks, f"{path}: line {line}"),
            {column: cell for column, cell in row.items() if column and column not in COLUMNS},
        )
        for line, row in rows
    ]
    return sorted(labelled, key=lambda each: each[0].start)


def _span(row: dict[str, str], marks: set[str], place: str) -> Span:
    start, end = (_seconds(row[name], marks, f"{place}: {name}") for name in ("start", "end"))
    if end <= start:
        raise BadRecording(f"{place}: end ({end:g}) is not after start ({start:g})")
    if not row["label"]:
        raise BadRecording(f"{place}: label is empty")
    if not row["label"].isprintable():
        raise BadRecording(f"{place}: label {row['label']!r} has a control character")
    body = row.get("body", "").removeprefix("'")
    if whole := _FORMATTED_ID.fullmatch(body):
        body = re.sub(r"\D", "", whole[1])
    correct = _MARKS.get(row.get("correct", "").casefold())
    return Span(start, end, row["label"].removeprefix("'"), body or None, correct)


def _seconds(text: str, marks: set[str], place: str) -> float:
    """`marks` are the decimal marks of the file's other numbers."""
    if not Notation().is_number(text):
        raise BadRecording(f"{place} should be seconds, got {text!r}")
    value = Notation().number(text)
    if len(marks) == 1:
        [other_mark] = {".", ","} - marks
        if (whole := Notation(thousands=other_mark).number(text)) != value:
            raise BadRecording(
                f"{place}: {text!r} may be {value:g} or {whole:g} seconds; "
                "write all numbers with one decimal mark and no thousands separator"
            )
    return value
