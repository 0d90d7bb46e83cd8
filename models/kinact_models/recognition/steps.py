"""From frames at any pace to evenly spaced steps, each with the poses of the people in it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from kinact_core.people.clock import Clock, Tick
from kinact_core.people.tracker import Person, PersonTracker, Seen
from kinact_core.people.tracks import Sighting, sightings_in
from kinact_core.protocol.frames import Frame
from kinact_core.skeleton.joints import Floats
from kinact_models.network.poses import blend, clean

_STEP_TOLERANCE = 0.0025  # seconds: a frame this close before a step completes it
_RESTART_SECONDS = 0.1  # what a jump of the clock counts as, for following people
_UNTRACKED_SECONDS = 0.09  # the longest that frames which no step needs are passed over
_MAX_PUT_ASIDE = 12  # which is that long at 120 frames a second, and bounds a faster sender's


class Step(NamedTuple):
    t: float  # on the sender's clock
    poses: list[tuple[Person, Floats]]
    catching_up: bool  # a past step, for people who were lost then: it has been answered already


class FrameSteps(NamedTuple):
    """What one frame brings, in the order in which it applies."""

    tick: Tick  # after a restart, no movement carries over from the frame before
    left: list[Person]
    steps: list[Step]


@dataclass(slots=True)
class _LastSeen:
    pose: Floats
    now: float  # seconds since the clock restarted
    next_step: int


class _Timed(NamedTuple):
    frame: Frame
    now: float  # seconds since the clock restarted
    tracker_now: float  # the tracker's time goes on through restarts of the clock


_NOTHING_NEW = FrameSteps(Tick.ADVANCED, left=[], steps=[])


class Stepper:
    """The clock and the people of one stream. It knows nothing of the network.

    Steps are numbered from 0 at each restart of the clock, and step n falls at n / `rate_hz`.
    A step needs only the frames on either side of it. So while the same bodies stay in view, a
    frame that completes no step is put aside. It is looked at only if it was the last before one,
    or if someone then turns out to have moved fast, and has to be followed frame by frame.
    """

    def __init__(self, rate_hz: float) -> None:
        self.clock = Clock()
        self.tracker = PersonTracker()
        self.in_view = 0
        self._rate_hz = rate_hz
        self._next_step = 0
        self._last_seen: dict[Person, _LastSeen] = {}
        self._restarts = 0
        self._put_aside: list[_Timed] = []
        self._tracked_at = 0.0

    def push(self, frame: Frame) -> FrameSteps:
        tick = self.clock.advance(frame.t)
        if tick is Tick.SKIPPED:
            return FrameSteps(tick, left=[], steps=[])
        now = self.clock.now
        if tick is Tick.RESTARTED:
            self._restarts += 1
        timed = _Timed(frame, now, self._tracker_now())
        if tick is Tick.ADVANCED and self._may_put_aside(frame, now):
            self._put_aside.append(timed)
            return _NOTHING_NEW

        sightings = sightings_in(frame, clean)
        left, steps = [], []
        for needed, own_sightings in self._take_needed(timed, sightings, tick):
            earlier = self._track(needed, own_sightings, Tick.ADVANCED)
            left += earlier.left
            if tick is Tick.ADVANCED:
                steps += earlier.steps
        own = self._track(timed, sightings, tick)
        return FrameSteps(tick, left + own.left, steps + own.steps) if left or steps else own

    def finish(self) -> list[Step]:
        """The steps of bodies that the tracker was still holding back when the frames ended."""
        seen = self.tracker.finish(self._tracker_now())
        return self._steps_of(seen, self.clock.now, self._tracker_now()) if seen else []

    def _tracker_now(self) -> float:
        return self.clock.total + self._restarts * _RESTART_SECONDS

    def _may_put_aside(self, frame: Frame, now: float) -> bool:
        return (
            now - self._tracked_at < _UNTRACKED_SECONDS
            and self._steps_up_to(now) == self._next_step
            and len(self._put_aside) < _MAX_PUT_ASIDE
            and self.tracker.follows_exactly(frame.bodies)
        )

    def _take_needed(
        self, timed: _Timed, sightings: list[Sighting], tick: Tick
    ) -> list[tuple[_Timed, list[Sighting]]]:
        """Of the frames that were put aside, those that must be tracked before this one."""
        put_aside, self._put_aside = self._put_aside, []
        if not put_aside:
            return []
        if tick is Tick.ADVANCED and self.tracker.all_have_stayed(timed.tracker_now, sightings):
            if timed.now <= self._next_step / self._rate_hz:  # the step needs this frame alone
                return []
            last_sightings = sightings_in(put_aside[-1].frame, clean)
            if len(last_sightings) == len(sightings):  # or someone had no joints in it
                return [(put_aside[-1], last_sightings)]
        return [(each, sightings_in(each.frame, clean)) for each in put_aside]

    def _track(self, timed: _Timed, sightings: list[Sighting], tick: Tick) -> FrameSteps:
        _, self._tracked_at, tracker_now = timed
        self.in_view = len(sightings)
        left = []
        if tick is Tick.RESTARTED:
            self._next_step = 0
            self._last_seen.clear()
            left = self.tracker.interrupt(sightings)
        seen, left_now = self.tracker.update(tracker_now, sightings)
        for person in left_now:
            self._last_seen.pop(person, None)
        return FrameSteps(tick, left + left_now, self._steps_of(seen, timed.now, tracker_now))

    def _steps_of(self, seen: list[Seen], frame_now: float, tracker_now: float) -> list[Step]:
        first_new, end = self._next_step, self._steps_up_to(frame_now)
        self._next_step = end
        poses: dict[int, list[tuple[Person, Floats]]] = {step: [] for step in range(first_new, end)}
        for person, at, sighting in seen:
            now, own_end = frame_now, end
            if at < tracker_now:  # it was held back
                now -= tracker_now - at
                own_end = self._steps_up_to(now)
            last = self._last_seen.get(person)
            if last is None:  # a newcomer joins at the step that this frame completes, or the next
                first = max(min(first_new, own_end), own_end - 1)
                last = self._last_seen[person] = _LastSeen(sighting.pose, now, first)
            for step in range(last.next_step, own_end):
                pose = _pose_at(step / self._rate_hz, last, sighting.pose, now)
                poses.setdefault(step, []).append((person, pose))
            last.pose, last.now, last.next_step = sighting.pose, now, own_end
        if not poses:
            return []
        return [
            Step(round(self.clock.origin + step / self._rate_hz, 6), poses[step], step < first_new)
            for step in sorted(poses)
        ]

    def _steps_up_to(self, now: float) -> int:
        return math.floor((now + _STEP_TOLERANCE) * self._rate_hz + 1e-9) + 1


def _pose_at(moment: float, last: _LastSeen, pose_now: Floats, now: float) -> Floats:
    if moment >= now or last.now == now:
        return pose_now
    return blend(last.pose, pose_now, (moment - last.now) / (now - last.now))
