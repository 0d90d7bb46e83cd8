"""Putting a server together from its settings, and running it under uvicorn."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import uvicorn

from kinact_models.backends.devices import choose_serving_device
from kinact_server.api.app import create_app
from kinact_server.api.connections import protocol_classes
from kinact_server.api.listener import check_tls_files, listen
from kinact_server.api.tokens import choose_token, dashboard_link, token_instructions
from kinact_server.runtime.catalogue import Catalogue
from kinact_server.runtime.cluster import RedisDirectory
from kinact_server.runtime.lifecycle import Lifecycle
from kinact_server.runtime.service import create_service
from kinact_server.runtime.settings import MEBIBYTE, Settings
from kinact_server.streams.demo import Demo
from kinact_server.studio.data.folder import DataFolder
from kinact_server.studio.studio import Studio

WhenReady = Callable[[], Awaitable[None]]

# A message over the protocol's limit gets an error. One over this size closes the connection.
_MAX_SOCKET_MESSAGE_BYTES = MEBIBYTE
_CLOSE_CONNECTIONS_SECONDS = 1  # uvicorn's own wait, which comes after ours
_OPEN_FILES = 65536

logger = logging.getLogger("kinact")


class Server:
    """Making one checks the settings, takes the port and loads the models. `run` then serves.

    server = Server(Settings(port=0))
    print(server.url)
    server.run(when_ready=server.until_stopped)
    """

    def __init__(self, settings: Settings, demo: Demo | None = None) -> None:
        self._settings = settings
        check_tls_files(settings.tls_certificate, settings.tls_key)
        directory = RedisDirectory(settings.redis_url) if settings.redis_url else None
        folder = DataFolder(settings.studio_folder) if settings.studio_folder else None
        self._listener = listen(settings, folder.last_port() if folder else None)
        self._token = choose_token(settings.token, settings.token_file, self._listener)
        self._catalogue = Catalogue(settings.models_folder, settings.default_model)
        self.device = choose_serving_device(settings.device, self._catalogue.get(None))
        self._service = create_service(
            self._catalogue,
            self.device.name,
            settings.limits,
            camera_access=settings.camera_access,
            directory=directory,
            demo=demo,
        )
        self._studio = None
        if folder:
            assert self.token, "a studio holds people's recordings"
            folder.remember_port(self._listener.port)
            self._studio = Studio(
                folder, self._service, recipe=settings.studio_recipe, url=self.url, token=self.token
            )

    @property
    def url(self) -> str:
        return self._listener.url()

    @property
    def token(self) -> str | None:
        return self._token.value

    @property
    def dashboard_link(self) -> str:
        return dashboard_link(self._token, self._listener)

    @property
    def studio_link(self) -> str:
        return dashboard_link(self._token, self._listener, page="studio")

    @property
    def model_names(self) -> list[str]:
        return list(self._catalogue.models)

    def token_instructions(self, *, for_a_log: bool = False) -> list[str]:
        return token_instructions(self._token, self._listener, for_a_log=for_a_log)

    def run(self, when_ready: WhenReady) -> None:
        """Warm up, call `when_ready`, and serve until that returns or a signal cancels it."""
        config = self._uvicorn_config()
        _allow_many_sockets()
        _stop_quietly_on_signals()
        server = _Uvicorn(config, self._service.lifecycle, lambda: self._main(when_ready))
        server.run([self._listener.socket])
        server.raise_failure()

    async def until_stopped(self) -> None:
        """Wait for a signal, and then log how many streams it cuts short."""
        try:
            await asyncio.Event().wait()
        finally:
            if runs := self._service.hub.runs:
                logger.info("Shutting down. Live streams: %d.", len(runs))

    async def _main(self, when_ready: WhenReady) -> None:
        await self._service.lifecycle.warm_up()
        gc.freeze()  # or each full collection would walk numba's many objects, for tens of ms
        tasks = [asyncio.create_task(self._background_work()), asyncio.ensure_future(when_ready())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()  # raises its error, if it failed
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            if self._studio:
                await self._studio.close()

    async def _background_work(self) -> None:
        await asyncio.gather(
            self._service.load.keep_measuring(),
            self._service.lifecycle.watch_device(),
            self._service.registry.follow_folder(),
            self._service.cluster.follow_replicas(),
        )

    def _uvicorn_config(self) -> uvicorn.Config:
        settings = self._settings
        http_protocol, socket_protocol = protocol_classes(settings.limits.idle_seconds)
        return uvicorn.Config(
            create_app(self._service, self.token, settings.allowed_origins, self._studio),
            loop="kinact_server.api.event_loop:new_event_loop",
            http=http_protocol,
            ws=socket_protocol,
            ws_max_size=_MAX_SOCKET_MESSAGE_BYTES,
            ws_ping_timeout=None,  # it would close a fast sender, whose pongs wait behind frames
            ws_per_message_deflate=False,  # compression costs more than parsing does
            ssl_certfile=settings.tls_certificate,
            ssl_keyfile=settings.tls_key,
            lifespan="off",
            log_config=None,
            server_header=False,
            timeout_graceful_shutdown=_CLOSE_CONNECTIONS_SECONDS,
        )


class _Uvicorn(uvicorn.Server):
    """Runs `main` beside uvicorn's own loop. When either ends, so does the other."""

    _main_task: asyncio.Future[None]

    def __init__(
        self, config: uvicorn.Config, lifecycle: Lifecycle, main: Callable[[], Awaitable[None]]
    ) -> None:
        super().__init__(config)
        self._lifecycle = lifecycle
        self._main = main

    async def main_loop(self) -> None:
        self._main_task = asyncio.ensure_future(self._main())
        self._main_task.add_done_callback(self._request_exit)
        await super().main_loop()
        self._main_task.cancel()
        await asyncio.wait([self._main_task])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Ours goes first. A lifespan hook would run only after uvicorn has closed the sockets."""
        await self._lifecycle.shut_down()
        await super().shutdown(sockets)

    def raise_failure(self) -> None:
        """After `run`: raise the error that ended `main`, if one did."""
        if not self._main_task.cancelled():
            self._main_task.result()

    def _request_exit(self, _: object) -> None:
        self.should_exit = True


def _stop_quietly_on_signals() -> None:
    # After a clean stop, uvicorn raises SIGTERM again. By default that would kill the process.
    signal.signal(signal.SIGTERM, lambda *_: None)
    # A closed terminal stops the server as SIGTERM does, unless `nohup` has it ignore that.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _allow_many_sockets() -> None:
    """The usual limit of 1,024 open files is lower than our limits on streams and watchers."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES
        if hard_limit != resource.RLIM_INFINITY:
            wanted = min(wanted, hard_limit)
        with suppress(ValueError):  # macOS allows fewer than it says
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft_limit, wanted), hard_limit))
