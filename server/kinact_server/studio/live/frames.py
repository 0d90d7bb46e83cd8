"""A live stream's frames, for the studio's own use."""

from collections.abc import AsyncGenerator

from kinact_core.protocol.frames import Frame, parse_frame, parse_json
from kinact_server.streams.hub import Hub
from kinact_server.streams.recent import Place
from kinact_server.streams.watcher import Watcher


async def frames_of_run(hub: Hub, stream: str) -> AsyncGenerator[Frame, None]:
    """Until the end of the stream's run. If it has none now, it waits for the next."""
    watcher = Watcher({"frame"})
    with hub.watching(stream, watcher, Place()):
        while True:
            message = parse_json(await watcher.next_message())
            if message["type"] == "frame":
                yield parse_frame(message)
            elif message["type"] == "summary":
                return
