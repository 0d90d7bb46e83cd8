"""A sensor that is read on a thread of its own, as an asynchronous series of frames."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable

from kinact_core.protocol.frames import Frame

Emit = Callable[[Frame | str], object]  # takes a frame, or news for the user
Notify = Callable[[str], None]

_BACKLOG = 300  # frames kept for a reader that is busy; past it the oldest go
_STOP_SECONDS = 3.0


async def polled_frames(
    poll: Callable[[threading.Event, Emit], None], notify: Notify
) -> AsyncGenerator[Frame, None]:
    """`poll` emits until its event is set. If it raises an error, so does this."""
    loop, stop = asyncio.get_running_loop(), threading.Event()
    queue: asyncio.Queue[Frame | str | Exception] = asyncio.Queue()

    def put(item: Frame | str | Exception) -> None:
        if queue.qsize() == _BACKLOG:
            queue.get_nowait()
        queue.put_nowait(item)

    def emit(item: Frame | str | Exception) -> None:
        if not stop.is_set():  # the loop may be closed by then
            loop.call_soon_threadsafe(put, item)

    def work() -> None:
        try:
            poll(stop, emit)
        except Exception as error:
            emit(error)

    thread = threading.Thread(target=work, name="sensor", daemon=True)
    thread.start()
    try:
        while True:
            item = await queue.get()
            if isinstance(item, Exception):
                raise item
            if isinstance(item, str):
                notify(item)
            else:
                yield item
    finally:
        stop.set()
        thread.join(timeout=_STOP_SECONDS)
