"""An evaluation as one HTML page, with no scripts and nothing to fetch."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from kinact_core.protocol.messages import IDLE, Event
from kinact_models.store.config import ModelConfig
from kinact_models.store.model_file import Model
from kinact_training.evaluation.outcomes import (
    TENTHS,
    ClassifiedTake,
    Outcome,
    by_label,
    summarise,
    tally,
)
from kinact_training.evaluation.thresholds import MIN_CONFIDENCES, with_min_confidence

# A span or an event as the page draws it: its own fields, and its `error`, which may be empty.
Bar = dict[str, Any]

_OPEN_FILES = 8  # the timelines of further files are folded away
_WINDOW_SECONDS = 60.0  # of a long recording, only the stretches with errors are drawn
_MIN_WINDOW_SECONDS = 0.1
_MARGIN_SECONDS = 4.0  # within the window, before and after those errors


def render(model: Model, data: str, outcomes: Sequence[Outcome]) -> str:
    """`data` is the name by which the page calls the examples."""
    takes = [take for outcome in outcomes for take in outcome.takes]
    files = [_file(outcome) for outcome in outcomes]
    files.sort(key=lambda file: (-len(file["errors"]), file["name"]))
    scores = by_label(outcomes, model.config.labels)
    guessed = {take.guess for take in takes}
    actions = [  # the model's others would only be empty rows and columns
        label
        for label in model.config.labels[1:]
        if scores[label].spans or scores[label].events or label in guessed
    ]
    pages = Environment(
        loader=PackageLoader("kinact_training.evaluation", ""),
        autoescape=True,
        undefined=StrictUndefined,
    )
    return pages.get_template("report.html").render(
        model=model.name,
        data=data,
        measures=summarise(outcomes),
        labels=[*actions, IDLE],
        scores=scores,
        takes=len(takes),
        curve=_accuracy_by_tenth(takes),
        trade_off=_trade_off(model.config, outcomes),
        files=files,
        open_files=_OPEN_FILES,
    )


def _accuracy_by_tenth(takes: list[ClassifiedTake]) -> list[float]:
    if not takes:
        return []
    return [
        sum(take.guesses[tenth] == take.label for take in takes) / len(takes)
        for tenth in range(TENTHS)
    ]


def _trade_off(config: ModelConfig, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """Hits and false events at each threshold. The last point is the model as it is."""
    points = []
    for min_confidence in MIN_CONFIDENCES:
        other = with_min_confidence(config, config.labels[1:], min_confidence)
        measures = tally(outcome.decided_by(other) for outcome in outcomes).measures()
        points.append({"min_confidence": min_confidence, **measures})
    return [*points, tally(outcomes).measures()]


def _file(outcome: Outcome) -> dict[str, Any]:
    """What the page shows of one file."""
    pairs = outcome.right_events()
    right_events = {event["id"] for event, _ in pairs}
    found_spans = {span for _, span in pairs}
    spans: list[Bar] = [
        span._asdict() | {"error": "" if span in found_spans else "missed"}
        for span in outcome.spans
    ]
    events: list[Bar] = [
        {**event, "error": _error_of(event, is_right=event["id"] in right_events)}
        for event in outcome.events
    ]
    errors = sorted((bar for bar in spans + events if bar["error"]), key=lambda bar: bar["start"])
    windows = [
        {
            "start": start,
            "end": end,
            "rows": {"Labelled": _placed(spans, start, end), "Events": _placed(events, start, end)},
        }
        for start, end in _windows(outcome, [bar["start"] for bar in errors])
    ]
    return {
        "name": outcome.name,
        "seconds": outcome.seconds,
        "takes": len(outcome.spans),
        "found": len(pairs),
        "extra": len(outcome.events) - len(pairs),
        "counted": sum(event["completed"] for event in outcome.events),
        "miscounts": list(_miscounts(outcome)),
        "errors": errors,
        "measures": summarise([outcome]),
        "guess": outcome.takes[0].guess if outcome.is_clip and outcome.takes else "",
        "windows": windows,
    }


def _error_of(event: Event, is_right: bool) -> str:
    """An event that was broken off may match its take, and yet it is not counted."""
    if not is_right:
        return "wrong event"
    return "" if event["completed"] else "broken off"


def _miscounts(outcome: Outcome) -> Iterator[str]:
    counted = Counter(event["label"] for event in outcome.events if event["completed"])
    labelled = Counter(span.label for span in outcome.spans)
    for label in sorted(counted | labelled):
        if counted[label] != labelled[label]:
            yield f"{label} counted {counted[label]}, labelled {labelled[label]}"


def _windows(outcome: Outcome, error_times: list[float]) -> Iterator[tuple[float, float]]:
    """What is drawn: all of a short file, and each minute of a long one in which errors start."""
    last = max(outcome.end, outcome.start + _MIN_WINDOW_SECONDS)
    drawn_until = -math.inf
    for t in error_times:
        if t < drawn_until:
            continue
        start = max(outcome.start, min(t - _MARGIN_SECONDS, last - _WINDOW_SECONDS))
        end = min(start + _WINDOW_SECONDS, last)
        drawn_until = math.inf if end == last else end - _MARGIN_SECONDS
        yield start, end


def _placed(bars: list[Bar], start: float, end: float) -> list[Bar]:
    """The bars within the window. Each time gets a `_place`, in percent of the window."""
    visible = [dict(bar) for bar in bars if bar["end"] > start and bar["start"] < end]
    for bar in visible:
        for key in bar.keys() & {"start", "end", "decided_at"}:
            share = (bar[key] - start) / (end - start)
            bar[f"{key}_place"] = 100 * min(max(share, 0), 1)
    return visible
