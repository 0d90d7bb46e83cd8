"""What the routes share: the models and their batchers, the live streams, the upload workers."""

import asyncio
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from kinact_core.errors import Unavailable
from kinact_models.devices import make_engine
from kinact_models.offline import warm_up
from kinact_server.batcher import Batcher
from kinact_server.catalogue import Catalogue
from kinact_server.demo import Demo
from kinact_server.hub import Hub
from kinact_server.uploads import Workers


class Service:
    def __init__(self, catalogue: Catalogue, device: str, demo: Demo | None = None) -> None:
        self.catalogue, self.device, self.demo = catalogue, device, demo
        self.hub = Hub()
        self.workers = Workers(catalogue.models)
        self.batchers: dict[str, Batcher] = {}
        self._ready = False

    async def warm_up(self) -> None:
        """Compile or load the kernels, so that no client's first frame waits for that."""
        for name, model in self.catalogue.models.items():
            engine = await asyncio.to_thread(make_engine, model, self.device)
            await asyncio.to_thread(warm_up, engine)
            self.batchers[name] = Batcher(engine)
        await self.workers.start()
        self._ready = True

    def check_ready(self) -> None:
        if not self._ready:
            raise Unavailable("the server is warming up; try again in a moment")


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
