"""Where a person leaves their rest pose and is back in it. It needs no model of the action."""

from collections import deque
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinact_core.protocol.frames import TRACKED, Body
from kinact_core.skeleton.joints import JOINTS, Floats
from kinact_core.skeleton.resampling import at_times
from kinact_core.skeleton.stillness import RATE_HZ, active_parts

_SETTLED_SECONDS = 0.5  # without movement, which count as being still
_LEAD_SECONDS = 0.75  # before a movement is noticed, in which it may have begun
_STILL_METRES = 0.02
_LEAVE_METRES = 0.05  # from the rest pose, beyond the joint's own jitter
_GLITCH_SECONDS = 0.4  # a shorter move of a single joint is the sensor's glitch
_BACK_SHARE = 0.35  # of the movement's reach: people do not return to exactly where they were
# Fingers flicker by several centimetres at rest.
_STEADY = [at for at, name in enumerate(JOINTS) if not name.startswith(("HandTip", "Thumb"))]


class Repetition(NamedTuple):
    start: float
    end: float
    came_back: bool  # to the rest pose; if not, its time was up


class RepetitionDetector:
    """Follows one person. `see` each frame, and `settle` once to take their rest pose.

    From then on, call `finished_repetition` after each frame.
    """

    def __init__(self) -> None:
        self.left_at: float | None = None  # when they left the rest pose, while they are away
        self._history: deque[tuple[float, Floats]] = deque()
        self._rest = np.zeros((len(_STEADY), 3))
        self._jitter = np.zeros(len(_STEADY))
        self._away_since: float | None = None
        # For each joint, in the current movement: its furthest from rest, and its distances summed.
        self._reach = np.zeros(len(_STEADY))
        self._effort = np.zeros(len(_STEADY))

    @property
    def _now(self) -> float:
        return self._history[-1][0]

    def see(self, t: float, body: Body, cleaned: Floats) -> None:
        """A joint that is missing from the `cleaned` pose, or only inferred, stays where it was."""
        if body.states and self._history:
            body = body._replace(states=[state if state == TRACKED else 0 for state in body.states])
        doubtful = np.isnan(body.pose()[_STEADY] + cleaned[_STEADY])
        before = self._history[-1][1] if self._history else 0
        self._history.append((t, np.where(doubtful, before, cleaned[_STEADY])))

        moved_at = t if self._away_since is None else self._away_since
        while moved_at - self._history[0][0] > _LEAD_SECONDS:
            self._history.popleft()

    def is_still(self, joints: NDArray[np.bool] | slice = slice(None)) -> bool:
        """The medians of three parts of the last half second agree, so jitter is no movement."""
        if self._now - self._history[0][0] < _SETTLED_SECONDS:
            return False
        poses = self._latest_poses()
        parts = [np.median(part, axis=0) for part in np.array_split(poses, min(3, len(poses)))]
        drift = np.linalg.norm(np.ptp(parts, axis=0), axis=-1) - self._jitter / 2
        return bool(drift[joints].max() < _STILL_METRES)

    def settle(self) -> None:
        poses = self._latest_poses()
        self._rest = np.median(poses, axis=0)
        if len(poses) > 2:  # second differences leave out what is smooth
            self._jitter = np.median(np.linalg.norm(np.diff(poses, 2, axis=0), axis=-1), axis=0)
        self.left_at = self._away_since = None
        self._reach = np.zeros(len(_STEADY))
        self._effort = np.zeros(len(_STEADY))

    def finished_repetition(self, longest_seconds: float) -> Repetition | None:
        """The repetition that the latest frame ends, if it ends one."""
        t, pose = self._history[-1]
        away = np.linalg.norm(pose - self._rest, axis=-1) - self._jitter
        if self.left_at is None:
            self._notice_leaving(t, joints_away=int((away > _LEAVE_METRES).sum()))
            return None
        self._reach = np.maximum(self._reach, away)
        self._effort += away.clip(0)
        # The joints that moved most decide, so that the sway and glitches of the others do not.
        movers = self._effort >= self._effort.max() / 2
        near_enough = max(_LEAVE_METRES / 2, _BACK_SHARE * float(np.median(self._reach[movers])))
        came_back = (
            t - self.left_at > _SETTLED_SECONDS
            and float(np.median(away[movers])) < near_enough
            and self.is_still(movers)
        )
        if not came_back and t - self.left_at < longest_seconds:
            return None
        start, end = self._without_stillness(movers)
        self.settle()
        return Repetition(start, end, came_back)

    def _notice_leaving(self, t: float, joints_away: int) -> None:
        if joints_away == 0:
            self._away_since = None
            return
        if self._away_since is None:
            self._away_since = t
        if joints_away > 1 or t - self._away_since >= _GLITCH_SECONDS:
            self.left_at = self._away_since

    def _without_stillness(self, movers: NDArray[np.bool]) -> tuple[float, float]:
        times = np.array([t for t, _ in self._history])
        poses = np.array([pose[movers] for _, pose in self._history])
        even_times = np.arange(times[0], times[-1] + 1e-6, 1 / RATE_HZ)
        [active] = active_parts([at_times(poses, times, even_times)])
        return round(float(even_times[active][0]), 6), round(float(even_times[active][-1]), 6)

    def _latest_poses(self) -> Floats:
        def is_recent(entry: tuple[float, Floats]) -> bool:
            return self._now - entry[0] <= _SETTLED_SECONDS

        return np.array([pose for _, pose in takewhile(is_recent, reversed(self._history))])
