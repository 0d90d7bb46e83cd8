"""A recording's events, or its steps, as the rows of a table."""

from collections.abc import Iterator
from typing import Any

from kinact_core.protocol.messages import Detection, Measures, no_measures

Row = dict[str, Any]

_EVENT_FIELDS = (
    "start",
    "end",
    "label",
    "body",
    "person",
    "decided_at",
    "confidence",
    "completed",
    "count",
)
EVENT_COLUMNS = ("file", *_EVENT_FIELDS, *Measures.__annotations__)
_STEP_FIELDS = ("t", "body", "person", "label", "confidence", "progress", "event", "degrees")
STEP_COLUMNS = ("file", *_STEP_FIELDS)  # and one for each label's score


def event_rows(file: str, detection: Detection) -> Iterator[Row]:
    for event in detection["events"]:
        measures = event.get("measures") or no_measures()
        fields = {name: event.get(name) for name in _EVENT_FIELDS}
        yield {"file": file, **fields, **measures, "faults": " ".join(measures["faults"])}


def step_rows(file: str, detection: Detection) -> Iterator[Row]:
    for prediction in detection["predictions"]:
        fields = {name: prediction.get(name) for name in _STEP_FIELDS}
        scores = {f"score_{label}": score for label, score in prediction["scores"].items()}
        yield {"file": file, **fields, **scores}
