"""The worker processes, as the event loop uses them."""

import asyncio
import os
from collections.abc import AsyncIterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager, suppress

from kinact_core.parallel import usable_cores
from kinact_core.protocol.errors import Unavailable
from kinact_server.jobs import worker
from kinact_server.jobs.process import WorkerProcess

_MIN_PROCESSES = 2  # so that a short clip need not wait for a long upload
_MAX_PROCESSES = 8
_SHUTTING_DOWN = "the server is shutting down"


class WorkerPool:
    """Processes start as they are needed, and each works for one borrower at a time."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(min(max(usable_cores(), _MIN_PROCESSES), _MAX_PROCESSES))
        self._idle: list[WorkerProcess] = []
        self._borrowed: set[WorkerProcess] = set()
        self._stopped = False

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[WorkerProcess]:
        async with self._places:
            process = await self._living_process()
            self._borrowed.add(process)
            try:
                yield process
            except RuntimeError as error:  # what a broken or a stopped pool raises
                if self._stopped:
                    raise Unavailable(_SHUTTING_DOWN) from None
                if isinstance(error, BrokenProcessPool):
                    raise Unavailable("the process that read the upload died; try again") from None
                raise
            finally:
                self._borrowed.remove(process)
                if not process.stopped:
                    self._idle.append(process)

    def stop(self) -> None:
        self._stopped = True
        for process in [*self._idle, *self._borrowed]:
            process.stop()
        self._idle.clear()

    async def _living_process(self) -> WorkerProcess:
        """One that died while it was idle is passed over, and fails no upload."""
        while self._idle:
            process = self._idle.pop()
            with suppress(BrokenProcessPool):
                await process.call(os.getpid)
                if not self._stopped:
                    return process
                process.stop()
        if self._stopped:
            raise Unavailable(_SHUTTING_DOWN)
        return WorkerProcess(worker.prepare)
