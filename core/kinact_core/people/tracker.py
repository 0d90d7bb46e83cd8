"""Who is who: each track of a body belongs to a person, who keeps a number and so their counts.

A sensor loses people and finds them again under new ids. So a new track may be:

- someone who was *lost* up to 2 s ago, whose open action then goes on;
- someone who has *left* in the last minute, and is remembered for their counts; or
- a newcomer, which is also the answer when it is not clear.

While that is open, the track is held back. Its sightings are handed on once it is settled.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from kinact_core.people.build import build_evidence
from kinact_core.people.clock import MAX_GAP_SECONDS
from kinact_core.people.tracks import REACH_METRES, BodyTracker, Sighting, Track
from kinact_core.protocol.frames import MAX_BODIES, Body
from kinact_core.skeleton.joints import Floats

REMEMBERED_SECONDS = 60.0
_MAX_PEOPLE = 4 * MAX_BODIES  # in view, lost and remembered
_SAMPLE_SECONDS, _SAMPLES = 0.4, 64  # the poses that are kept to know a person's build
_NEAR_METRES = 0.5

# A track is held back until it has stood in one place for a while, or for a longest time.
_STANDING_SECONDS, _STANDING_METRES = 0.8, 0.15
_LONGEST_HOLD_SECONDS = 3.0
_HELD_SAMPLE_SECONDS = 1 / 30  # a faster sender's frames are thinned out to about this
_COMPARED_POSES = 8

# Evidence of build, in log-odds.
_POSSIBLE_EVIDENCE = -3.0  # to be a lost person, near the place where they were lost
_LIKELY_EVIDENCE = 0.0  # to be a lost person elsewhere, with their id
_RETURN_EVIDENCE = 2.0  # to be someone who has left
_PLACE_EVIDENCE = 3.0  # what standing in someone's place adds, where several people fit
_CLEAR_LEAD = 2.0  # of the best fit over the next


@dataclass(eq=False, slots=True)
class Person:
    number: int  # the lowest that was free when they came, from 1
    track: Track  # their latest
    remembered: bool = False  # set it once they have counts, and their number waits for them
    has_left: bool = False
    samples: deque[Sighting] = field(default_factory=lambda: deque(maxlen=_SAMPLES))
    sampled_at: float = -math.inf

    @property
    def body(self) -> str:
        return self.track.body

    @property
    def position(self) -> list[float]:
        return self.track.position


class Seen(NamedTuple):
    person: Person
    now: float
    sighting: Sighting


class Identities(NamedTuple):
    seen: list[Seen]  # by time and then by number; those of a track that was held back are earlier
    left: list[Person]


_Held = list[tuple[float, Sighting]]


class PersonTracker:
    """Follows the people of one stream.

    tracker = PersonTracker()
    seen, left = tracker.update(seconds, sightings)
    """

    def __init__(self) -> None:
        self.people: list[Person] = []  # in the order of their numbers
        self._bodies = BodyTracker()
        self._held: dict[Track, _Held] = {}
        self._all_in_view = False  # in the last frame, of those who have not left

    def update(self, now: float, sightings: list[Sighting]) -> Identities:
        """`now` is in seconds, and never falls."""
        in_view = self._bodies.update(now, sightings)
        seen = [
            Seen(person, now, in_view.pop(person.track))
            for person in self.people
            if person.track in in_view
        ]
        left = []
        if in_view or self._held or len(seen) < len(self.people):
            self._hold(now, in_view)
            left = self._let_leave(now)
            seen += self._settle(now, force=False)
            seen.sort(key=lambda each: (each.now, each.person.number))
            left += self._forget(now)
            self._all_in_view = all(each.has_left or each.track.seen == now for each in self.people)
        else:
            self._all_in_view = True
        _keep_samples(seen)
        return Identities(seen, left)

    def follows_exactly(self, bodies: list[Body]) -> bool:
        """Whether these ids are those of the last frame, with nobody lost and nothing to settle."""
        if self._held or not self._all_in_view:
            return False
        return [track.body for track in self._bodies.tracks] == [body.id for body in bodies]

    def all_have_stayed(self, now: float, sightings: list[Sighting]) -> bool:
        """Whether these are the bodies of the last frame, each about where it was."""
        return bool(self._bodies.match_unmoved(now, sightings))

    def interrupt(self, sightings: list[Sighting]) -> list[Person]:
        """An unknown time has passed before these sightings. Returns who has therefore left.

        Anyone may have moved meanwhile, so place alone shows nothing. Those who have left can
        return at once, if their build fits.
        """
        for track in self._held:
            self._bodies.end(track)
        self._held.clear()
        present = [person for person in self.people if not person.has_left]
        gone = [person for person in present if not _has_stayed(person, sightings)]
        for person in gone:
            self._leave(person)
        return gone

    def remember(self, number: int, sightings: list[Sighting]) -> Person:
        """Before the first frame: someone from an earlier run, as if they had just been lost."""
        body, pose, position = sightings[-1]
        person = Person(number, Track(body, pose, position, seen=0.0, speed_from=(0.0, position)))
        person.samples.extend(sightings)
        self.people.append(person)
        self.people.sort(key=lambda person: person.number)
        return person

    def finish(self, now: float) -> list[Seen]:
        """At the end of the stream, settle the tracks that are held back."""
        seen = sorted(self._settle(now, force=True), key=lambda each: each.now)
        _keep_samples(seen)
        return seen

    # Holding new tracks back

    def _hold(self, now: float, new: dict[Track, Sighting]) -> None:
        self._held = {t: held for t, held in self._held.items() if t in self._bodies.tracks}
        for track, sighting in new.items():
            held = self._held.setdefault(track, [])
            if len(held) > 2 and now - held[-2][0] < _HELD_SAMPLE_SECONDS:
                held.pop()
            held.append((now, sighting))

    def _settle(self, now: float, force: bool) -> list[Seen]:
        """Sure matches go first, as each leaves fewer people for the other tracks to be."""
        seen = []
        for track in list(self._held):
            if person := self._back_in_place(track, now):
                seen += self._give(track, person)
        for track in list(self._held):
            candidates = self._candidates(track)
            if track.seen == now and (force or self._is_due(track, candidates, now)):
                person = self._best_fit(track, candidates) or self._add_person(track)
                seen += self._give(track, person)
        return seen

    def _is_due(self, track: Track, candidates: list[Person], now: float) -> bool:
        held = self._held[track]
        if not candidates or now - held[0][0] >= _LONGEST_HOLD_SECONDS:
            return True
        for person in candidates:  # they may yet reappear from behind this body
            if now - person.track.seen <= MAX_GAP_SECONDS and self._may_continue(person, track):
                return False
        earlier = [sighting for at, sighting in held if now - at >= _STANDING_SECONDS]
        return bool(earlier) and math.dist(earlier[-1].position, track.position) < _STANDING_METRES

    def _give(self, track: Track, person: Person) -> list[Seen]:
        if person.track is not track:
            self._bodies.end(person.track)
        person.track, person.has_left = track, False
        return [Seen(person, at, sighting) for at, sighting in self._held.pop(track)]

    # Who a new track may be

    def _candidates(self, track: Track) -> list[Person]:
        """Someone who was in view at the same time as the track is not it."""
        began = self._held[track][0][0]
        return [
            person
            for person in self.people
            if person.track.seen < began
            and (person.remembered or self._may_continue(person, track))
        ]

    def _may_continue(self, person: Person, track: Track) -> bool:
        """Whether the track began soon after the person was lost, near there or with their id."""
        began, first = self._held[track][0]
        if person.has_left or not 0 < round(began - person.track.seen, 6) <= MAX_GAP_SECONDS:
            return False
        return first.body == person.body or self._began_near(person, track)

    def _began_near(self, person: Person, track: Track) -> bool:
        began, first = self._held[track][0]
        reach = _NEAR_METRES + (began - person.track.seen) * person.track.speed
        return math.dist(first.position, person.position) <= reach

    def _back_in_place(self, track: Track, now: float) -> Person | None:
        """The usual case, which needs no holding back: a new id where someone was just lost."""
        if self._held[track][0][0] < now:
            return None
        near = [
            person
            for person in self.people
            if self._may_continue(person, track)
            and _apart(person.position, track.position) <= _STANDING_METRES
        ]
        return min(near, key=lambda person: _apart(person.position, track.position), default=None)

    def _best_fit(self, track: Track, candidates: list[Person]) -> Person | None:
        """None if nobody fits, if two fit about as well, or if another track fits them better."""
        fits = {person: self._fit(person, track) for person in candidates}
        ranked = sorted(fits, key=lambda person: -fits[person])
        if not ranked or fits[ranked[0]] == -math.inf:
            return None
        best = ranked[0]
        if len(ranked) > 1 and fits[best] - fits[ranked[1]] < _CLEAR_LEAD:
            return None
        rivals = [other for other in self._held if other is not track and other.seen == track.seen]
        if any(self._fit(best, other) > fits[best] for other in rivals):
            return None
        return best

    def _fit(self, person: Person, track: Track) -> float:
        """In log-odds, or −∞ if the track is not theirs."""
        evidence = self._evidence(person, track)
        if evidence < self._needed_evidence(person, track):
            return -math.inf
        if any(_apart(each.position, track.position) <= REACH_METRES for each in person.samples):
            return evidence + _PLACE_EVIDENCE
        return evidence

    def _needed_evidence(self, person: Person, track: Track) -> float:
        """The less that place and id speak for it, the more the build must."""
        if not self._may_continue(person, track):
            return _RETURN_EVIDENCE if person.remembered else math.inf
        _, first = self._held[track][0]
        stood = person.track.speed < _STANDING_METRES / _STANDING_SECONDS
        walked_off = stood and _apart(first.position, track.position) > _NEAR_METRES
        in_place = self._began_near(person, track) and not walked_off
        if first.body == person.body:
            return -math.inf if in_place or not person.remembered else _LIKELY_EVIDENCE
        return _POSSIBLE_EVIDENCE if in_place else _RETURN_EVIDENCE

    def _evidence(self, person: Person, track: Track) -> float:
        latest: list[Floats] = [
            sighting.pose
            for at, sighting in self._held[track]
            if track.seen - at <= _STANDING_SECONDS
        ]
        known = [sample.pose for sample in person.samples]
        return build_evidence(known, latest[:: math.ceil(len(latest) / _COMPARED_POSES)])

    # Coming and going

    def _add_person(self, track: Track) -> Person:
        taken = {person.number for person in self.people}
        newcomer = Person(next(number for number in count(1) if number not in taken), track)
        self.people.append(newcomer)
        self.people.sort(key=lambda person: person.number)
        return newcomer

    def _let_leave(self, now: float) -> list[Person]:
        """Those unseen for over 2 s, unless a track that is held back may still be them."""
        leaving = [
            person
            for person in self.people
            if not person.has_left
            and round(now - person.track.seen, 6) > MAX_GAP_SECONDS
            and not any(self._may_continue(person, track) for track in self._held)
        ]
        for person in leaving:
            self._leave(person)
        return leaving

    def _leave(self, person: Person) -> None:
        person.has_left = True
        self._bodies.end(person.track)
        if not person.remembered:
            self.people.remove(person)

    def _forget(self, now: float) -> list[Person]:
        """Those who left over a minute ago, or are too many. Returns any who had not left yet."""
        longest = REMEMBERED_SECONDS + _LONGEST_HOLD_SECONDS
        self.people = [person for person in self.people if now - person.track.seen <= longest]
        dropped = []
        while len(self.people) > _MAX_PEOPLE:
            absent = [person for person in self.people if person.track.seen < now]
            dropped.append(min(absent, key=lambda person: (person.remembered, person.track.seen)))
            self.people.remove(dropped[-1])
            self._bodies.end(dropped[-1].track)
        return [person for person in dropped if not person.has_left]


def _has_stayed(person: Person, sightings: list[Sighting]) -> bool:
    """Whether their id is still in view, and no other body has taken their place."""
    if all(sighting.body != person.body for sighting in sightings):
        return False
    nearest = min(sightings, key=lambda sighting: _apart(sighting.position, person.position))
    return nearest.body == person.body or _apart(nearest.position, person.position) > _NEAR_METRES


def _keep_samples(seen: list[Seen]) -> None:
    for person, now, sighting in seen:
        if now - person.sampled_at >= _SAMPLE_SECONDS:
            person.samples.append(sighting)
            person.sampled_at = now


def _apart(a: list[float], b: list[float]) -> float:
    """Across the floor, so that squatting is no change of place."""
    return math.hypot(a[0] - b[0], a[2] - b[2])
