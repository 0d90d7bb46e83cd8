"""A server's warm-up, readiness, health and shutdown."""

import asyncio
import logging
from contextlib import suppress
from enum import Enum

from kinact_core.protocol.errors import WARMING_UP_MESSAGE, Unavailable
from kinact_server.jobs.uploads import Uploads
from kinact_server.runtime.calibration import stream_cost
from kinact_server.runtime.load import LoadMonitor
from kinact_server.runtime.registry import ModelRegistry
from kinact_server.streams.endings import RESTARTING, Ending
from kinact_server.streams.hub import Hub

_DRAIN_POLL_SECONDS = 0.02
_DEVICE_CHECK_SECONDS = 1.0
_FAILED_CHECKS_OF_LASTING_FAULT = 3  # in a row

logger = logging.getLogger("kinact")


class Phase(Enum):
    """Each value is what a client is told."""

    WARMING_UP = WARMING_UP_MESSAGE
    READY = "ready"
    DEVICE_FAULT = "the server's device has a lasting fault; see its log, and restart it"
    SHUTTING_DOWN = "the server is shutting down"


class Lifecycle:
    def __init__(
        self,
        *,
        registry: ModelRegistry,
        hub: Hub,
        uploads: Uploads,
        load: LoadMonitor,
        grace_seconds: float,
    ) -> None:
        self.phase = Phase.WARMING_UP
        self._registry = registry
        self._hub = hub
        self._uploads = uploads
        self._load = load
        self._grace_seconds = grace_seconds

    async def warm_up(self) -> None:
        """Compile or load the kernels, so that no client's first frame waits for that."""
        await self._registry.warm_up()
        engine = self._registry.batcher(None).engine
        self._load.stream_cost = await asyncio.to_thread(stream_cost, engine)
        await self._uploads.warm_up(self._registry.model(None))
        self.phase = Phase.READY

    async def watch_device(self) -> None:
        """Be unhealthy for as long as the device keeps failing its check. Runs until cancelled."""
        failed_checks = 0
        while True:
            await asyncio.sleep(_DEVICE_CHECK_SECONDS)
            try:
                self._registry.check_device()
            except Exception:
                failed_checks += 1
                if failed_checks >= _FAILED_CHECKS_OF_LASTING_FAULT and self.phase is Phase.READY:
                    self.phase = Phase.DEVICE_FAULT
                    logger.exception("The device keeps failing, so the server is unhealthy.")
            else:
                failed_checks = 0
                if self.phase is Phase.DEVICE_FAULT:
                    self.phase = Phase.READY
                    logger.info("The device works again.")

    async def shut_down(self) -> None:
        """Refuse newcomers, end every run with its summary, and give uploads time to finish."""
        self.phase = Phase.SHUTTING_DOWN
        ending = Ending(Unavailable.code, self.phase.value, RESTARTING)
        with suppress(TimeoutError):
            async with asyncio.timeout(self._grace_seconds):
                while self._has_clients():
                    self._hub.end_all(ending)
                    await asyncio.sleep(_DRAIN_POLL_SECONDS)
        self._uploads.stop()

    def _has_clients(self) -> bool:
        # The load counts a sender until its last message is sent. The hub lets go of it sooner.
        hub = self._hub
        return bool(self._load.senders or hub.runs or hub.watchers or self._uploads.in_progress)
