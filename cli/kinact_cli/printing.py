"""Results as text for people."""

from __future__ import annotations

import io
import json
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kinact_core.protocol.messages import Classification, Counts, Detection, Event, Message
    from kinact_core.recordings.reading import Inspection


def escape_what_cannot_be_encoded() -> None:
    """Redirected output on Windows has a code page such as cp1252, which lacks most letters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error has already


def say(text: str) -> None:
    print(text, flush=True)


def say_json(value: object) -> None:
    """One line in ASCII, which reads the same in UTF-8 and in every code page."""
    from pydantic_core import to_jsonable_python

    say(json.dumps(to_jsonable_python(value, inf_nan_mode="null"), separators=(",", ":")))


def complain(problem: object) -> None:
    print(f"kinact: {problem}", file=sys.stderr, flush=True)


def show_message(message: Message) -> None:
    """What a sender prints: the model's labels, then events, then the counts."""
    if message["type"] == "hello" and message.get("reset"):
        say("The counts were reset.")
    elif message["type"] == "hello" and message.get("resumed"):
        say("Connected again. The run goes on.")
    elif message["type"] == "hello" and message.get("continues"):
        say(f"Connected again, in a new run that keeps the counts. {counts_text(message)}")
    elif message["type"] == "hello":
        model = message["model"]
        say(
            f"Stream {message['stream']!r}, model {model['name']!r} on {message['device']}. Labels:"
        )
        say("  " + ", ".join(model["labels"]))
    elif message["type"] == "event":
        say(event_line(message))
    elif message["type"] == "summary":
        say(f"{message['frames']} frames. {counts_text(message)}")
    elif message["type"] == "error":
        complain(message["message"])
    elif message["type"] == "missed":
        from kinact_core.protocol.messages import missed_text

        complain(missed_text(message))


def event_line(event: Event) -> str:
    if event["phase"] == "decided":
        t, news = event["decided_at"], f"under way ({event['confidence']:.0%} sure)"
    else:
        t, news = event["end"], _outcome(event)
    return f"{t:8.1f} s  person {event['person']}  {event['label']:<27} {news}"


def counts_text(result: Counts) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{label} × {count}" for label, count in counts.items())

    by_person = result["counts_by_person"]
    if len(by_person) < 2:
        return f"Counts: {listed(result['counts']) or 'none'}"
    return "Counts: " + "; ".join(f"person {n}: {listed(own)}" for n, own in by_person.items())


def classification_text(result: Classification) -> str:
    decided = result["decided_fraction"]
    when = "" if decided is None else f", decided after {decided:.0%} of the clip"
    return f"{result['label']} ({result['confidence']:.0%} sure{when})"


def detection_text(result: Detection) -> str:
    lines = [
        f"\n{event['start']:8.1f} to {event['end']:.1f} s".ljust(23)
        + f" person {event['person']}  {event['label']:<27} {_outcome(event)}"
        for event in result["events"]
    ]
    return counts_text(result) + "".join(lines)


def inspection_text(result: Inspection) -> str:
    bodies = "1 body" if result["bodies"] == 1 else f"{result['bodies']} bodies"
    return (
        f"{result['layout']}, {result['frames']} frames, {bodies}, {result['joints']} joints, "
        f"{result['seconds']:.2f} s" + "".join(f"\n  assumed: {note}" for note in result["assumed"])
    )


def _outcome(event: Event) -> str:
    parts = [f"repetition {event['count']}" if event["completed"] else "broken off"]
    if measures := event.get("measures"):
        if measures["peak_degrees"] is not None:
            parts.append(f"to {measures['peak_degrees']:.0f}°")
        if measures["quality"] is not None:
            parts.append(f"quality {measures['quality']:.0%}")
        parts += measures["faults"]
    return ", ".join(parts)
