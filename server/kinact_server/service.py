"""What the routes share: the models and their batchers, the live streams, the upload workers."""

import asyncio
import logging
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from kinact_core.errors import Unavailable
from kinact_models.devices import make_engine
from kinact_models.offline import warm_up
from kinact_models.store import Model
from kinact_server.batcher import Batcher
from kinact_server.catalogue import Catalogue
from kinact_server.demo import Demo
from kinact_server.hub import Hub
from kinact_server.uploads import Workers

_LOOK_SECONDS = 0.5
logger = logging.getLogger("kinact")


class Service:
    def __init__(self, catalogue: Catalogue, device: str, demo: Demo | None = None) -> None:
        self.catalogue, self.device, self.demo = catalogue, device, demo
        self.hub = Hub()
        self.workers = Workers()
        self.batchers: dict[str, Batcher] = {}
        self._ready = False

    async def warm_up(self) -> None:
        """Compile or load the kernels, so that no client's first frame waits for that."""
        await self._offer(self.catalogue.models)
        await self.workers.start(self.catalogue.get(None))
        self._ready = True

    async def follow_folder(self) -> None:
        """Polled, since change notices do not cross a container's mount or a network share."""
        reported: set[str] = set()
        while True:
            problems = set(self.catalogue.problems.values())
            for problem in sorted(problems - reported):
                logger.warning("Not served: %s", problem)
            reported = problems
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                await self._offer(await asyncio.to_thread(self.catalogue.look))
            except Exception:
                logger.exception("the models' folder could not be served")

    async def _offer(self, models: dict[str, Model]) -> None:
        """A running stream holds its own batcher, and so keeps the model that it began with."""
        batchers = {}
        for name, model in models.items():
            if (batcher := self.batchers.get(name)) is None or batcher.engine.model is not model:
                batcher = Batcher(await asyncio.to_thread(make_engine, model, self.device))
                await asyncio.to_thread(warm_up, batcher.engine)
                if self._ready:
                    logger.info("Now serving %r: %s", name, ", ".join(model.config.labels[1:]))
            batchers[name] = batcher
        self.batchers, self.catalogue.models = batchers, models

    def check_ready(self) -> None:
        if not self._ready:
            raise Unavailable("the server is warming up; try again in a moment")


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
