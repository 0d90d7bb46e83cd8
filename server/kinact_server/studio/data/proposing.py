"""Spans to propose for a recording, from marked examples or from a model. Workers run this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinact_core.protocol.errors import KinactError
from kinact_core.protocol.frames import Body, Frame
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import UNSURE, Span, label_key
from kinact_models.matching.movement import Movement, movement_of
from kinact_models.matching.proposals import (
    MAX_DISTANCE,
    MarkedExample,
    Proposal,
    fitted_between,
    propose,
)
from kinact_models.recognition.offline import detect
from kinact_server.jobs import worker
from kinact_server.studio.data.folder import DataFolder, version_of
from kinact_server.studio.data.listing import Entry
from kinact_server.studio.data.tracks import Track, load

_EXAMPLES_PER_ACTION = 8


class Take(NamedTuple):
    path: Path
    span: Span


def choose_examples(folder: DataFolder, entries: list[Entry], near: str = "") -> list[Take]:
    """A few takes of each action, from as many files as can be, and first from the file `near`."""
    ranked: defaultdict[str, list[tuple[int, Take]]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.name != near):
        spans = [row.span for row in entry.spans]
        if entry.clip_label:
            spans = [Span(-np.inf, np.inf, entry.clip_label)]
        for nth, span in enumerate(spans):
            rank = sum(
                earlier.label == span.label for earlier in spans[:nth][-_EXAMPLES_PER_ACTION:]
            )
            ranked[label_key(span.label)].append((rank, Take(folder.root / entry.name, span)))
    return [
        take
        for label, takes in ranked.items()
        if label not in (IDLE, UNSURE)
        for _, take in sorted(takes, key=lambda each: each[0])[:_EXAMPLES_PER_ACTION]
    ]


def from_examples(path: Path, examples: Sequence[Take], marked: Sequence[Span]) -> list[Proposal]:
    return like_examples(load(path).tracks, examples, marked)


def like_examples(
    tracks: list[Track],
    examples: Sequence[Take],
    marked: Sequence[Span],
    max_distance: float = MAX_DISTANCE,
) -> list[Proposal]:
    known = list(_readable(examples))
    return [
        Proposal(span._replace(body=track.body), distance)
        for track in tracks
        for span, distance in propose(
            movement_of(track.times, track.poses), known, _of_body(marked, track.body), max_distance
        )
    ]


def from_model(path: Path, model_key: str, marked: Sequence[Span]) -> list[Proposal]:
    proposals = []
    for body, times, poses in load(path).tracks:
        frames = (
            Frame(t, [Body("1", pose)])
            for t, pose in zip(times.tolist(), poses.astype(float), strict=True)
        )
        events = detect(worker.engine(model_key), frames)["events"]
        found = [
            Proposal(Span(each["start"], each["end"], each["label"], body), 1 - each["confidence"])
            for each in events
            if each["completed"]
        ]
        proposals += fitted_between(found, _of_body(marked, body))
    return proposals


def _of_body(spans: Sequence[Span], body: str | None) -> list[Span]:
    return [span for span in spans if body is None or span.is_of(body)]


def _readable(examples: Sequence[Take]) -> Iterator[MarkedExample]:
    """A bad file says so when it is opened, and is no reason to propose nothing for another."""
    for path, span in sorted(examples, key=lambda take: take.path):
        with suppress(KinactError, OSError):
            if movement := _movement_in(path, version_of(path), span):
                yield MarkedExample(span.label, movement)


@lru_cache(maxsize=1024)
def _movement_in(path: Path, version: str, span: Span) -> Movement | None:
    """Of the span's body, or of whoever moves most in it."""
    movements = []
    for body, times, poses in load(path).tracks:
        within = (times >= span.start) & (times <= span.end)
        if within.any() and _of_body([span], body):
            movements.append(movement_of(times[within], poses[within]))
    return max(movements, key=lambda each: each.limbs.var(axis=0).sum(), default=None)
