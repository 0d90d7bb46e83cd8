"""One network step for all the streams that are waiting."""

import asyncio
import logging
import time
from typing import NamedTuple

from kinact_models.backends.cpu.engine import MAX_BATCH
from kinact_models.backends.engine import Engine
from kinact_models.recognition.recogniser import Recogniser, run_step
from kinact_server.runtime import metrics

_WAIT_SECONDS_PER_BODY = 0.00005
_SHORTEST_WAIT_SECONDS = 0.001  # that a timer can keep
_LONGEST_WAIT_SECONDS = 0.005

logger = logging.getLogger("kinact")


class _WaitingStep(NamedTuple):
    recogniser: Recogniser
    done: asyncio.Future[None]
    queued_at: float


class Batcher:
    """Collects the steps that streams ask for, and runs them together.

    A batch costs far less than its steps one by one. So it waits for more to come, in proportion
    to the streams that there are: not at all for a few, and up to 5 ms from 100 on.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._waiting: list[_WaitingStep] = []
        self._due: asyncio.Handle | None = None

    def step(self, recogniser: Recogniser, *, may_wait: bool) -> asyncio.Future[None]:
        """Run the recogniser's first waiting step. Unless it `may_wait`, in the next turn."""
        loop = asyncio.get_running_loop()
        done: asyncio.Future[None] = loop.create_future()
        self._waiting.append(_WaitingStep(recogniser, done, time.perf_counter()))
        seconds = min(self.engine.slots_in_use * _WAIT_SECONDS_PER_BODY, _LONGEST_WAIT_SECONDS)
        if not may_wait or seconds < _SHORTEST_WAIT_SECONDS or len(self._waiting) >= MAX_BATCH:
            self._run_soon(loop)
        elif self._due is None:
            self._due = loop.call_later(seconds, self._run_batch)
        return done

    def _run_soon(self, loop: asyncio.AbstractEventLoop) -> None:
        if self._due:
            self._due.cancel()
        self._due = loop.call_soon(self._run_batch)

    def _run_batch(self) -> None:
        self._due = None
        batch = [entry for entry in self._waiting if not entry.done.cancelled()]
        self._waiting = []
        if not batch:
            return
        start = time.perf_counter()
        try:
            bodies = run_step([entry.recogniser for entry in batch])
        except Exception as error:
            for entry in batch:
                entry.done.set_exception(RuntimeError(f"the network's step failed: {error!r}"))
            logger.exception("A step of %d streams failed.", len(batch))
            return
        metrics.COMPUTE_SECONDS.observe(time.perf_counter() - start)
        metrics.BATCH_SIZE.observe(bodies)
        metrics.QUEUE_SECONDS.observe(start - batch[0].queued_at)
        for entry in batch:
            entry.done.set_result(None)
