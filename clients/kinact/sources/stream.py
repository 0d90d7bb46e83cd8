"""A stream on a server, as a source of frames."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from kinact.transport.async_client import AsyncClient
from kinact_core.protocol.frames import Frame, parse_frame

_SERVER_FAULTS = ("unavailable", "internal")  # after which a live sender carries on in a new run


async def stream_frames(
    client: AsyncClient, stream: str, notify: Callable[[str], None]
) -> AsyncGenerator[Frame, None]:
    """The frames of a stream on a server, until its sender ends.

    It goes on through lost links and a restart of the server, as a live sender does.
    """
    started = False
    async with aclosing(client.watch(stream, ["frame"])) as messages:
        message: Any
        async for message in messages:
            match message["type"]:
                case "frame":
                    started = True
                    yield parse_frame(message)
                case "summary" if message.get("cut_short") in _SERVER_FAULTS:
                    notify(f"the server has interrupted the stream {stream!r}; waiting for it")
                case "summary" if started:
                    notify(f"the stream {stream!r} has ended")
                    return
                case "dropped":
                    notify(f"{message['count']} frames were lost: this connection is too slow")
                case "error":
                    notify(message["message"])
