"""The models that are being served, each warmed up on the device and with its own batcher."""

import asyncio
import logging

from kinact_core.protocol.errors import BadModel
from kinact_core.skeleton.joints import STANDARD_POSE
from kinact_models.backends.devices import make_engine
from kinact_models.recognition.offline import warm_up
from kinact_models.store.model_file import DEFAULT_MODEL, Model
from kinact_server.runtime.catalogue import Catalogue
from kinact_server.streams.batcher import Batcher

_SCAN_INTERVAL_SECONDS = 0.5

logger = logging.getLogger("kinact")


class ModelRegistry:
    """A changed file gets a new batcher. A running stream keeps the old one, and so its model."""

    def __init__(self, catalogue: Catalogue, device: str) -> None:
        self.catalogue = catalogue
        self.device = device
        self._batchers: dict[str, Batcher] = {}

    def model(self, name: str | None) -> Model:
        """The model of that name, or the default."""
        return self.catalogue.get(name)

    def batcher(self, name: str | None) -> Batcher:
        return self._batchers[self.model(name).name]

    def check_device(self) -> None:
        """Raises if a step fails. It is a shipped model's, so a user's model is never the cause."""
        engine = self.batcher(DEFAULT_MODEL).engine
        slot = engine.new_slot()
        try:
            engine.step([slot], [STANDARD_POSE])
        finally:
            engine.release(slot)

    async def warm_up(self) -> None:
        await self._serve(self.catalogue.models)

    async def follow_folder(self) -> None:
        """Serve the models' folder as it changes, until cancelled.

        It polls, because change notices do not cross a container's mount or a network share.
        """
        if self.catalogue.folder is None:
            return
        logged: set[str] = set()
        while True:
            problems = set(self.catalogue.problems.values())
            for problem in sorted(problems - logged):
                logger.warning("Not served: %s", problem)
            logged = problems
            await asyncio.sleep(_SCAN_INTERVAL_SECONDS)
            try:
                models = await asyncio.to_thread(self.catalogue.scan)
                for model in await self._serve(models):
                    labels = ", ".join(model.config.labels[1:])
                    logger.info("Now serving %r: %s", model.name, labels)
            except Exception:
                logger.exception("The models' folder could not be served.")

    async def _serve(self, models: dict[str, Model]) -> list[Model]:
        """Serve just these from now on, and return those that are new.

        If one fails its warm-up, the last good model of its name stays.
        """
        batchers = {}
        new_models = []
        for name, model in models.items():
            batcher = self._batchers.get(name)
            if batcher is None or batcher.engine.model is not model:
                try:
                    batcher = await asyncio.to_thread(self._warm_batcher, model)
                    new_models.append(model)
                except BadModel as error:
                    self.catalogue.report_problem(name, str(error))
            if batcher is not None:
                batchers[name] = batcher
        self._batchers = batchers
        self.catalogue.offer({name: batcher.engine.model for name, batcher in batchers.items()})
        return new_models

    def _warm_batcher(self, model: Model) -> Batcher:
        engine = make_engine(model, self.device)
        warm_up(engine)
        return Batcher(engine)
