"""The one rule for a stream's clock: when time goes on, and when it starts again."""

from collections.abc import Iterable
from enum import Enum, auto

MAX_GAP_SECONDS = 2.0
_MAX_FALL_SECONDS = 0.5  # up to this, a frame is merely late, or its time has jitter
_TICKS_PER_SECOND = 1e6  # whole ones, so that a first `t` that is a Unix time changes no result


class Tick(Enum):
    """What a frame's `t` does to the clock."""

    ADVANCED = auto()
    SKIPPED = auto()  # the clock is there already, or a little past it, so the frame is of no use
    RESTARTED = auto()  # it is the first, it fell further, or it jumped by over MAX_GAP_SECONDS


class Clock:
    """Follows the `t` of one stream's frames.

    clock = Clock()
    [clock.advance(t).name for t in (5.0, 5.5, 60.0)]  # RESTARTED, ADVANCED, RESTARTED
    clock.total  # 0.5
    """

    __slots__ = ("_started", "now", "origin", "passed", "total")

    def __init__(self) -> None:
        self.origin = 0.0  # the `t` at which it last restarted
        self.now = 0.0  # seconds since then
        self.passed = 0.0  # seconds that the last frame added; 0 unless it advanced the clock
        self.total = 0.0  # seconds that all frames added, so without the jumps
        self._started = False

    def advance(self, t: float) -> Tick:
        # As `round(seconds, 6)`, in a fifth of its time.
        now = ((t - self.origin) * _TICKS_PER_SECOND + 0.5) // 1 / _TICKS_PER_SECOND
        passed = ((now - self.now) * _TICKS_PER_SECOND + 0.5) // 1 / _TICKS_PER_SECOND
        if self._started and 0 < passed <= MAX_GAP_SECONDS:
            self.now = now
            self.passed = passed
            self.total += passed
            return Tick.ADVANCED
        self.passed = 0.0
        if self._started and -_MAX_FALL_SECONDS <= passed <= 0:
            return Tick.SKIPPED
        self.origin, self.now, self._started = t, 0.0, True
        return Tick.RESTARTED


def duration(times: Iterable[float]) -> float:
    """The seconds that frames at these times cover, without their clock's jumps."""
    clock = Clock()
    for t in times:
        clock.advance(t)
    return clock.total
