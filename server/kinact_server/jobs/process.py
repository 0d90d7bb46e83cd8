"""One process that works for the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from kinact_core.parallel import ProcessPool

T = TypeVar("T")


class WorkerProcess:
    """Each is a pool of its own, because a pool fails all its work when one process dies."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        self.stopped = False
        self._pool = ProcessPool(1, prepare)

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Cancelling this ends the process. It has let go of its files when this returns."""
        try:
            # Even submitting is too slow for the event loop, since it may start the process.
            return await asyncio.to_thread(lambda: self._pool.submit(function, *arguments).result())
        except (asyncio.CancelledError, BrokenProcessPool):
            self.stopped = True
            await asyncio.to_thread(self.stop)
            raise

    def stop(self) -> None:
        self.stopped = True
        self._pool.stop()
