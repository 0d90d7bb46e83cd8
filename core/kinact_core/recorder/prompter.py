"""Lead one person through repetitions of an action. All times are the frames' own."""

import math
from collections.abc import Callable
from enum import StrEnum, auto

from kinact_core.people.tracker import Person, PersonTracker
from kinact_core.people.tracks import sightings_in
from kinact_core.protocol.frames import Frame
from kinact_core.recorder.repetitions import RepetitionDetector
from kinact_core.recordings.labels import Span

_COUNTDOWN_SECONDS = 5  # to walk into place
_STILLNESS_WAIT_SECONDS = 3  # at most: a tremor, or a noisy sensor, never gives stillness
_REST_SECONDS = 2  # between repetitions, and after the last


class Cue(StrEnum):
    """What kind of prompt it is, for a page that shows each in its own way."""

    WAIT = auto()
    COUNTDOWN = auto()
    GO = auto()
    REST = auto()


class Prompter:
    """Whoever moves first after the countdown is the performer; others are then ignored.

    A repetition that comes before its prompt counts too: left out, it would teach idle.
    """

    def __init__(
        self, label: str, repetitions: int, longest_seconds: float, say: Callable[[str], None]
    ) -> None:
        self.spans: list[Span] = []
        self.finished = False
        self.repetitions = repetitions
        self.cue = Cue.WAIT
        self.last_prompt = ""
        self._label = label
        self._longest_seconds = longest_seconds
        self._say = say
        self._tracker = PersonTracker()
        self._detectors: dict[Person, RepetitionDetector] = {}
        self._ready: list[Person] = []  # those whose rest pose is known
        self._go_at: float | None = None  # None until a countdown starts
        self._last_t = -math.inf

    def push(self, frame: Frame) -> Span | None:
        """Returns the repetition that this frame completes. One that comes late is passed over."""
        if frame.t <= self._last_t:
            return None
        self._last_t = frame.t
        in_view = self._follow(frame)
        if len(self.spans) == self.repetitions:
            self.finished = frame.t >= self.spans[-1].end + _REST_SECONDS
            return None
        if not self._detectors:
            self._go_at = None
            self._prompt(Cue.WAIT, "Step into the sensor's view.")
            return None
        self._count_down(frame.t, in_view)
        for person in in_view:
            if person in self._ready and (span := self._finished_span(person, frame.t)):
                return span
        return None

    def _follow(self, frame: Frame) -> list[Person]:
        seen, left = self._tracker.update(frame.t, sightings_in(frame))
        for person in left:
            self._detectors.pop(person, None)
        if self._ready and not any(person in self._detectors for person in self._ready):
            self._go_at = None
        bodies = {body.id: body for body in frame.bodies}
        in_view = {person: sighting for person, t, sighting in seen if t == frame.t}
        for person, sighting in in_view.items():
            if person not in self._detectors:
                self._detectors[person] = RepetitionDetector()
            self._detectors[person].see(frame.t, bodies[sighting.body], sighting.pose)
        return list(in_view)

    def _count_down(self, t: float, in_view: list[Person]) -> None:
        if self._go_at is None:
            self._go_at = t + _COUNTDOWN_SECONDS
            self._ready = []
            self._prompt(Cue.WAIT, "Get into your starting position.")
        seconds_left = math.ceil(self._go_at - t - 1e-6)
        if not self._ready and seconds_left <= 1:
            waited_enough = seconds_left < -_STILLNESS_WAIT_SECONDS
            for person in in_view:
                if waited_enough or self._detectors[person].is_still():
                    self._detectors[person].settle()
                    self._ready.append(person)

        if seconds_left <= 0 and self._ready:
            self._prompt(Cue.GO, f"Go: {self._label}, {len(self.spans) + 1} of {self.repetitions}")
        elif seconds_left <= 0:
            self._prompt(Cue.WAIT, "Hold still.")
        elif seconds_left < _COUNTDOWN_SECONDS:
            self._prompt(Cue.COUNTDOWN, f"  {seconds_left}")

    def _finished_span(self, person: Person, t: float) -> Span | None:
        detector = self._detectors[person]
        repetition = detector.finished_repetition(self._longest_seconds)
        if detector.left_at is not None:
            self._ready = [person]
        if repetition is None:
            return None
        self.spans.append(Span(repetition.start, repetition.end, self._label, person.body))
        got_it = f"Got it ({repetition.end - repetition.start:.1f} s)."
        if repetition.came_back:
            self._go_at = t + _REST_SECONDS
            self._prompt(Cue.REST, f"{got_it} Rest.")
        else:
            self._go_at = None  # a new countdown gives time to go back
            self._prompt(Cue.REST, f"{got_it} Time was up.")
        return self.spans[-1]

    def _prompt(self, cue: Cue, text: str) -> None:
        if text != self.last_prompt:
            self.cue, self.last_prompt = cue, text
            self._say(text)
