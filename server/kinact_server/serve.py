"""Run the application under uvicorn."""

import asyncio
import gc
import socket
from collections.abc import Awaitable, Callable, Collection

import uvicorn

from kinact_core.errors import Unavailable
from kinact_server.app import create_app
from kinact_server.service import Service

# Between the protocol's limit and this, a message gets an error. Past it, the connection closes.
_MAX_SOCKET_MESSAGE = 1 << 20


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise Unavailable(f"cannot listen on {host}:{port}: {cause}") from None


def serve(
    service: Service,
    listener: socket.socket,
    when_ready: Callable[[str], Awaitable[None]],
    allowed_origins: Collection[str] = (),
) -> None:
    """Serve until a signal comes, or until `when_ready`, which gets the server's URL, returns."""
    host, port = listener.getsockname()[:2]
    config = uvicorn.Config(
        create_app(service, host, allowed_origins),
        ws="websockets-sansio",
        ws_max_size=_MAX_SOCKET_MESSAGE,
        ws_ping_timeout=None,
        ws_per_message_deflate=False,  # it costs more than parsing does
        lifespan="off",
        log_level="warning",
        timeout_graceful_shutdown=3,
    )

    async def alongside() -> None:
        await service.warm_up()
        gc.freeze()  # or each full collection would walk numba's many objects, for tens of ms
        following = asyncio.create_task(service.follow_folder())
        try:
            await when_ready(f"http://{f'[{host}]' if ':' in host else host}:{port}")
        finally:
            following.cancel()

    class Server(uvicorn.Server):
        task: asyncio.Task[None]

        async def main_loop(self) -> None:
            self.task = asyncio.create_task(alongside())
            self.task.add_done_callback(lambda _: setattr(self, "should_exit", True))
            await super().main_loop()
            self.task.cancel()
            await asyncio.wait([self.task])

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            service.workers.stop()
            await super().shutdown(sockets)

    server = Server(config)
    server.run([listener])
    if not server.task.cancelled():
        server.task.result()
