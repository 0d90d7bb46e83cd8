"""One network step for all the streams that are waiting."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from kinact_models.backends.cpu.engine import MAX_BATCH
from kinact_models.backends.engine import Engine
from kinact_models.recognition.recogniser import Recogniser, SharedStep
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
    to the bodies that there are: not at all for a few, and up to 5 ms from 100 on.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._waiting: list[_WaitingStep] = []
        self._due: asyncio.Handle | None = None
        self._on_device: asyncio.Task[None] | None = None
        # Not one of the loop's own threads, which uploads and cameras can hold for minutes.
        self._waiter = ThreadPoolExecutor(1)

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
        if self._on_device:
            return  # its end runs the next batch
        batch = []
        for entry in self._waiting:
            if entry.recogniser.waiting_steps and not entry.done.cancelled():
                batch.append(entry)
            else:  # as for a link that has resumed a run while its step was on the device
                _resolve([entry])
        self._waiting = []
        if not batch:
            return
        started_at = time.perf_counter()
        try:
            step = SharedStep([entry.recogniser for entry in batch])
            if self.engine.works_in_background:
                self._on_device = asyncio.create_task(self._await_device(step, batch, started_at))
            else:
                _conclude(step, batch, started_at)
        except Exception as error:
            _fail(batch, error)

    async def _await_device(
        self, step: SharedStep, batch: list[_WaitingStep], started_at: float
    ) -> None:
        """A thread waits for the GPU, so the loop goes on reading frames for the next batch."""
        try:
            await asyncio.get_running_loop().run_in_executor(self._waiter, self.engine.wait)
            _conclude(step, batch, started_at)
        except Exception as error:
            _fail(batch, error)
        finally:
            self._on_device = None
        self._run_soon(asyncio.get_running_loop())


def _conclude(step: SharedStep, batch: list[_WaitingStep], started_at: float) -> None:
    step.conclude()
    metrics.COMPUTE_SECONDS.observe(time.perf_counter() - started_at)
    metrics.BATCH_SIZE.observe(step.bodies)
    metrics.QUEUE_SECONDS.observe(started_at - batch[0].queued_at)
    _resolve(batch)


def _resolve(batch: list[_WaitingStep]) -> None:
    for entry in batch:
        if not entry.done.cancelled():
            entry.done.set_result(None)


def _fail(batch: list[_WaitingStep], error: Exception) -> None:
    logger.error("A step of %d streams failed.", len(batch), exc_info=error)
    for entry in batch:
        if not entry.done.cancelled():
            entry.done.set_exception(RuntimeError(f"the network's step failed: {error!r}"))
