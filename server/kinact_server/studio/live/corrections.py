"""Saving a moment of the trial as a take, when the model got it wrong or missed it."""

from collections.abc import Sequence
from typing import NamedTuple

from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.frames import Frame
from kinact_core.protocol.messages import IDLE, Event
from kinact_core.recordings.labels import Span, label_key
from kinact_core.recordings.writing import write_frames
from kinact_server.studio.data.folder import DataFolder, file_stem
from kinact_server.studio.data.labels import Edit, Row, apply_edit
from kinact_server.studio.data.proposing import Take, like_examples
from kinact_server.studio.data.tracks import tracks_of
from kinact_server.studio.live.trial import KEPT_SECONDS

_MARGIN_SECONDS = 1.0  # of rest, before and after the take
_SEARCHED_SECONDS = 20.0  # for a missed action; it takes a while to reach the keyboard
_LOOSE_DISTANCE = 0.6  # the person says that it is there, and it is likely to be an unusual one


class Correction(NamedTuple):
    frames: list[Frame]
    label: str  # IDLE if it was no action
    span: Span | None  # None for no action, and for one that could not be found

    def save(self, folder: DataFolder) -> str:
        """Returns the new recording's name."""
        name = f"{IDLE}/correction" if self.label == IDLE else f"{file_stem(self.label)}-correction"
        path = folder.new_path(f"{name}.jsonl")
        write_frames(path, self.frames)
        if self.span:
            apply_edit(path, Edit(add=[Row(**self.span._asdict())]))
        return folder.name_of(path)


def of_wrong_event(frames: list[Frame], events: list[Event], number: int, label: str) -> Correction:
    """`label` is what the event with that id really was."""
    event = next((each for each in events if each["id"] == number), None)
    if event is None or not frames or event["end"] < frames[0].t + _MARGIN_SECONDS:
        raise BadRequest(f"that event is too long ago; only the last {KEPT_SECONDS} s are kept")
    others = [_span_of(each) for each in events if each is not event]
    return _cut(frames, _span_of(event)._replace(label=label), others)


def of_missed_action(
    frames: list[Frame], events: list[Event], label: str, examples: Sequence[Take]
) -> Correction:
    """The latest movement that is like the action's `examples`, and that was not recognised.

    If there is none, the last seconds are left unlabelled, for the person to mark.
    """
    if not frames:
        raise BadRequest("no frame has come yet")
    frames = [frame for frame in frames if frame.t > frames[-1].t - _SEARCHED_SECONDS]
    key = label_key(label)
    recognised = [_span_of(event) for event in events if label_key(event["label"]) == key]
    found = like_examples(tracks_of(frames), examples, recognised, _LOOSE_DISTANCE)
    spans = sorted((each.span for each in found), key=lambda span: span.start)
    missed = [span for span in spans if label_key(span.label) == key]
    if not missed:
        return Correction(frames, label, span=None)
    return _cut(frames, missed[-1], [*spans, *map(_span_of, events)])


def _span_of(event: Event) -> Span:
    return Span(event["start"], event["end"], event["label"], event["body"])


def _cut(frames: list[Frame], span: Span, others: list[Span]) -> Correction:
    """That body alone, and none of its other actions: unlabelled, they would teach no action."""
    own = [other for other in others if span.body is None or other.is_of(span.body)]
    start = max(
        [
            span.start - _MARGIN_SECONDS,
            *(min(o.end, span.start) for o in own if o.start < span.start),
        ]
    )
    end = min(
        [span.end + _MARGIN_SECONDS, *(max(o.start, span.end) for o in own if o.end > span.end)]
    )
    kept = [
        Frame(t, [body for body in bodies if len(bodies) == 1 or span.is_of(body.id)])
        for t, bodies in frames
        if start <= t <= end
    ]
    return Correction(kept, span.label, None if span.label == IDLE else span._replace(body=None))
