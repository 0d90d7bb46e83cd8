"""How full the server is. Real-time work comes first, and only it counts as load.

A sender that runs ahead of real time, such as a fast replay or a flood, gets what is left over.
Work is counted in rough units of one body handled. Only the ratio of the two kinds is used.
"""

import asyncio
import statistics
import time
from collections import deque
from typing import NamedTuple

from kinact_server.runtime import metrics

_SAMPLE_SECONDS = 0.05
_SAMPLES = 20
_WINDOW_SECONDS = _SAMPLE_SECONDS * _SAMPLES  # the load is measured over this long
_MIN_WINDOW_SECONDS = 0.5  # just after the start, a shorter window would exaggerate the load
_MAX_LAG_SECONDS = 0.012  # an event loop that is usually this late cannot answer within a frame

_MIN_STREAMS_TO_AVERAGE = 50  # or the server's own overhead would pass for a few streams' cost
_FIRST_MESSAGE_SECONDS = 5.0  # for how long capacity is reserved for a sender that has not begun

_MAX_LEAD_SECONDS = 0.5  # how far a sender may run ahead, as it does after a network hiccup
_MAX_REAL_TIME_SPEED = 1.1  # a sender that is up to 10% fast still counts as real time
_MIN_MESSAGE_SECONDS = 1 / 120  # so over 120 messages a second run ahead, whatever their `t`
_HURRIED_SECONDS = 0.002


class _Sample(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    real_time_work: int
    throttled_work: int


class LoadMonitor:
    def __init__(self, limit: float) -> None:
        self.share = 0.0  # of the core, that real-time work took during the window
        self.senders: set[SenderThrottle] = set()
        self.real_time_work = 0
        self.throttled_work = 0
        self.throttled_turn = asyncio.Lock()  # lets one throttled sender on per turn of the loop
        self.stream_cost = 0.0  # the least share that a new stream needs; warming up measures it
        self._limit = limit
        self._median_lag = 0.0

    async def keep_measuring(self) -> None:
        """Update `share` and the event loop's lag, until cancelled."""
        samples: deque[_Sample] = deque(maxlen=_SAMPLES)
        lags = deque([0.0] * _SAMPLES, maxlen=_SAMPLES)
        while True:
            sample = _Sample(
                wall_seconds=time.perf_counter(),
                cpu_seconds=time.thread_time(),
                real_time_work=self.real_time_work,
                throttled_work=self.throttled_work,
            )
            samples.append(sample)
            self.share = _real_time_share(samples[0], sample)
            metrics.LOAD.set(self.share)

            lags.append(await _lag_after(_SAMPLE_SECONDS))
            self._median_lag = statistics.median(lags)

    def has_capacity(self) -> bool:
        """Whether the load is under its limit, counting streams that are too new to show in it.

        If 100 streams take 0.6 of the core and 10 more have just come, the load is 0.66.
        """
        if self._limit >= 1:
            return True
        now = time.perf_counter()
        measured_streams = sum(sender.measured_part(now) for sender in self.senders)
        unmeasured_streams = len(self.senders) - measured_streams
        average_cost = self.share / max(measured_streams, _MIN_STREAMS_TO_AVERAGE)
        expected = self.share + unmeasured_streams * max(average_cost, self.stream_cost)
        return expected < self._limit and self._median_lag < _MAX_LAG_SECONDS


async def _lag_after(seconds: float) -> float:
    """Wait, and then measure how long the event loop takes to answer a call from outside.

    How late one of its own timers fires would not tell: Windows rounds those up to 15.6 ms, however
    idle the loop is. A frame wakes the loop at once, and so does a thread.
    """

    def wait() -> float:
        time.sleep(seconds)
        return time.perf_counter()

    called_at = await asyncio.to_thread(wait)
    return time.perf_counter() - called_at


def _real_time_share(first: _Sample, last: _Sample) -> float:
    """If the core was 80% busy, and a quarter of its work was in real time, this is 0.2."""
    wall_seconds = max(last.wall_seconds - first.wall_seconds, _MIN_WINDOW_SECONDS)
    busy = (last.cpu_seconds - first.cpu_seconds) / wall_seconds
    real_time_work = last.real_time_work - first.real_time_work
    throttled_work = last.throttled_work - first.throttled_work
    return busy * real_time_work / max(real_time_work + throttled_work, 1)


class SenderThrottle:
    """Counts one sender's work, and holds the sender back while it runs ahead of real time."""

    def __init__(self, load: LoadMonitor) -> None:
        self._load = load
        self._lead_seconds = 0.0  # how far the stream's clock is ahead of ours
        self._is_ahead = False
        self.is_hurried = False  # its last message came straight after another, or it is ahead
        # Until a message comes, the sender is taken to begin at the latest time allowed for.
        self._first_arrival = time.perf_counter() + _FIRST_MESSAGE_SECONDS
        self._last_arrival = self._first_arrival

    def measured_part(self, now: float) -> float:
        """How much of this sender's cost shows in the load: 0 at first, and 1 after a window."""
        part = (now - self._first_arrival) / _WINDOW_SECONDS
        return min(max(part, 0), 1)

    def count(self, arrival: float, stream_seconds: float, work: int) -> None:
        """Count a message that advanced the stream by `stream_seconds`."""
        if arrival < self._first_arrival:
            self._first_arrival = self._last_arrival = arrival
        waited, self._last_arrival = arrival - self._last_arrival, arrival
        lead_seconds = self._lead_seconds - waited * _MAX_REAL_TIME_SPEED
        self._is_ahead = lead_seconds > _MAX_LEAD_SECONDS
        self.is_hurried = self._is_ahead or waited < _HURRIED_SECONDS
        if self._is_ahead:
            self._load.throttled_work += work
            self._lead_seconds = lead_seconds
        else:
            self._load.real_time_work += work
            self._lead_seconds = max(lead_seconds, 0) + max(stream_seconds, _MIN_MESSAGE_SECONDS)

    async def give_way(self) -> None:
        """Let other senders run."""
        if self._is_ahead:
            async with self._load.throttled_turn:
                await asyncio.sleep(0)
        else:
            await asyncio.sleep(0)
