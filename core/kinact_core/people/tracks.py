"""Bodies from one frame to the next. A *track* is one body's unbroken way through the room.

Nobody jumps a metre between two frames, so place outweighs the sensor's ids, which it may swap.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinact_core.people.clock import MAX_GAP_SECONDS
from kinact_core.protocol.frames import INFERRED, MAX_BODIES, Body, Frame
from kinact_core.skeleton import cleaning
from kinact_core.skeleton.joints import ARM_PARTS, Floats, indices

REACH_METRES = 0.25  # the hips' noise and sway; two people's hips come no closer than this
_WALKING_SPEED = 1.5  # metres a second; allowed to a body whose speed is not known yet
_ACCELERATION = 2.0  # metres a second, each second, of someone who sets off
_ID_METRES = 0.15  # the same id is worth as much as being this much nearer
NEW_ID_SECONDS = 0.25  # after a longer break, place alone does not show that it is the same body
_SPEED_SECONDS = 0.4  # speed is measured over this long
_MISPLACED_METRES = 0.8  # the hips may jump this far,
_STAYING_JOINTS, _STAYING_METRES = 4, 0.1  # if this many joints stay this near
_MAX_TRACKS = 2 * MAX_BODIES  # in view and lost; bounds what a storm of new ids can cost

_ARM_JOINTS = ("Shoulder", *ARM_PARTS)
_ARMS = [indices([joint + side for joint in _ARM_JOINTS]).tolist() for side in ("Left", "Right")]
_LEFT_SHOULDER, _RIGHT_SHOULDER = (arm[0] for arm in _ARMS)
_SHOULDER_TO_HAND = 4  # a Kinect v1 has these too, at the same places


class Sighting(NamedTuple):
    """A body in one frame, as `cleaning.clean` leaves it."""

    body: str
    pose: Floats
    position: list[float]


def sightings_in(
    frame: Frame, clean: Callable[[Floats], tuple[Floats, Floats]] = cleaning.clean
) -> list[Sighting]:
    """The frame's bodies that can be people. The recogniser gives a compiled `clean`."""
    sightings = []
    for body in frame.bodies:
        pose, hips = clean(_without_hidden_arm(body))
        position = hips.tolist()
        if not math.isnan(position[0]):
            sightings.append(Sighting(body.id, pose, position))
    return sightings


def _without_hidden_arm(body: Body) -> Floats:
    """A tracker makes up an arm that is behind the body, and may copy the other's movement.

    Such an arm is inferred from its shoulder to its hand, while the other shoulder is tracked.
    """
    pose, states = body.pose(), body.states
    if states is None or states[_LEFT_SHOULDER] == states[_RIGHT_SHOULDER]:
        return pose
    for arm in _ARMS:
        if all(states[joint] == INFERRED for joint in arm[:_SHOULDER_TO_HAND]):
            pose = pose.copy()
            pose[arm[1:]] = math.nan
    return pose


@dataclass(eq=False, slots=True)
class Track:
    body: str  # its latest id
    pose: Floats
    position: list[float]
    seen: float  # when it was last in view
    speed_from: tuple[float, list[float]]  # the time and position at which measuring began
    speed: float = 0.0  # metres a second
    speed_is_known: bool = False

    def extend(self, now: float, sighting: Sighting) -> None:
        self.body, self.pose, self.position = sighting
        self.seen = now
        since, start = self.speed_from
        if now - since >= _SPEED_SECONDS:
            self.speed = math.dist(start, self.position) / (now - since)
            self.speed_from = now, self.position
            self.speed_is_known = True


class BodyTracker:
    """Gives each sighting to the track that it continues, or to a new one."""

    def __init__(self, reach_metres: float = REACH_METRES) -> None:
        self.tracks: list[Track] = []  # in view or lost
        self._reach_metres = reach_metres
        self._last_frame = -math.inf

    def update(self, now: float, sightings: list[Sighting]) -> dict[Track, Sighting]:
        """The tracks that are in view. `now` is in seconds, and never falls."""
        in_view = self.match_unmoved(now, sightings) or self._match_nearest(now, sightings)
        for track, sighting in in_view.items():
            track.extend(now, sighting)
        self._last_frame = now
        return in_view

    def end(self, track: Track) -> None:
        if track in self.tracks:
            self.tracks.remove(track)

    def match_unmoved(self, now: float, sightings: list[Sighting]) -> dict[Track, Sighting]:
        """The usual frame, quickly: the same ids as before, each about where it was."""
        if len(sightings) != len(self.tracks):
            return {}
        in_view = {}
        for at, track in enumerate(self.tracks):
            in_view[track] = sighting = sightings[at]
            if (
                track.body != sighting.body
                or now - track.seen > NEW_ID_SECONDS
                or math.dist(track.position, sighting.position) > _ID_METRES
            ):
                return {}
        return in_view

    def _match_nearest(self, now: float, sightings: list[Sighting]) -> dict[Track, Sighting]:
        lost = [track for track in self.tracks if round(now - track.seen, 6) <= MAX_GAP_SECONDS]
        pairs = [
            (cost, at, track)
            for at, sighting in enumerate(sightings)
            for track in lost
            if (cost := self._cost(now, track, sighting)) is not None
        ]
        matched: dict[int, Track] = {}
        for _, at, track in sorted(pairs, key=lambda pair: pair[0]):
            if at not in matched and track in lost:
                matched[at] = track
                lost.remove(track)

        in_view = {}
        for at, sighting in enumerate(sightings):
            body, pose, position = sighting
            in_view[matched.get(at) or Track(body, pose, position, now, (now, position))] = sighting
        self.tracks = [*in_view, *lost][:_MAX_TRACKS]  # so the longest lost come last
        return in_view

    def _cost(self, now: float, track: Track, sighting: Sighting) -> float | None:
        """None if the track cannot have got there."""
        unseen = now - track.seen
        distance = math.dist(track.position, sighting.position)
        if sighting.body == track.body:
            speed = track.speed if track.speed_is_known else _WALKING_SPEED
            travel = unseen * (speed + _ACCELERATION * unseen / 2)
            cost = distance - _ID_METRES
        elif unseen <= NEW_ID_SECONDS or track.seen == self._last_frame:
            travel, cost = unseen * track.speed, distance
        else:
            return None
        if distance <= self._reach_metres + travel:
            return cost
        if distance <= _MISPLACED_METRES + travel and _partly_stayed(track.pose, sighting.pose):
            return cost
        return None


def _partly_stayed(before: Floats, after: Floats) -> bool:
    """A sensor can misplace the hips of someone who bends. In another body, no part stays."""
    stayed = np.linalg.norm(after - before, axis=1) <= _STAYING_METRES
    return int(stayed.sum()) >= _STAYING_JOINTS
