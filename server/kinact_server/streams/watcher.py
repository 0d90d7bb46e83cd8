"""What is waiting to be sent to one watcher. A slow watcher loses messages and slows nobody."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection

from kinact_core.protocol.messages import encode
from kinact_server.runtime import metrics
from kinact_server.runtime.settings import MEBIBYTE
from kinact_server.streams.endings import TRY_AGAIN, Ending
from kinact_server.streams.history import Encoded

OPTIONAL_TYPES = ("event", "prediction", "frame")
MAX_QUEUED_MESSAGES = 1024
_MAX_QUEUED_BYTES = 4 * MEBIBYTE
_ALWAYS_SENT_TYPES = ("hello", "summary", "missed", "heartbeat")
_DROPPABLE_TYPES = ("prediction", "frame")
_MESSAGES_PER_TURN = 16
_HEARTBEAT = encode({"type": "heartbeat"})
_TOO_SLOW = Ending("too_slow", "events came faster than they were read", TRY_AGAIN)


class Watcher:
    def __init__(self, types: Collection[str]) -> None:
        self.types = {*types, *_ALWAYS_SENT_TYPES}
        self.ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._backlog: deque[str] = deque()  # what it missed; the histories bound it
        self._queue: deque[Encoded] = deque()
        self._queued_bytes = 0
        self._being_sent: str | None = None
        self._unreported_drops = 0
        self._message_arrived = asyncio.Event()

    def begin_with(self, messages: list[Encoded]) -> None:
        self._backlog.extend(text for message_type, text in messages if message_type in self.types)

    def send_heartbeat(self) -> None:
        if not self._queue:
            self.enqueue("heartbeat", _HEARTBEAT)

    def enqueue(self, message_type: str, text: str) -> None:
        """Queue a message, if the watcher asked for its type."""
        if message_type not in self.types or self.ending.done():
            return
        self._queue.append((message_type, text))
        self._queued_bytes += len(text)
        self._message_arrived.set()
        while len(self._queue) > MAX_QUEUED_MESSAGES or self._queued_bytes > _MAX_QUEUED_BYTES:
            if not self._drop_oldest():
                self.end(_TOO_SLOW)
                return

    def end(self, ending: Ending) -> None:
        if not self.ending.done():
            self.ending.set_result(ending)

    async def forward(self, send: Callable[[str], Awaitable[object]]) -> None:
        """Send each message, until cancelled. One that was still waiting for room then remains."""
        while True:
            self._being_sent = await self.next_message()
            await send(self._being_sent)
            self._being_sent = None

    def remaining_messages(self) -> list[str]:
        messages = [self._being_sent] if self._being_sent else []
        messages += self._backlog
        while self._queue or self._unreported_drops:
            messages.append(self._dequeue())
        return messages

    async def next_message(self) -> str:
        # Sending does not yield to other tasks, so a long backlog must do that now and then.
        if (len(self._backlog or self._queue) + 1) % _MESSAGES_PER_TURN == 0:
            await asyncio.sleep(0)
        if self._backlog:
            return self._backlog.popleft()
        while not self._queue:
            self._message_arrived.clear()
            await self._message_arrived.wait()
        return self._dequeue()

    def _drop_oldest(self) -> bool:
        """Drop the oldest frame or prediction. Returns whether there was one."""
        for index, (message_type, text) in enumerate(self._queue):
            if message_type in _DROPPABLE_TYPES:
                del self._queue[index]
                self._queued_bytes -= len(text)
                self._unreported_drops += 1
                metrics.DROPPED.inc()
                return True
        return False

    def _dequeue(self) -> str:
        """The notice of dropped messages goes before whatever is queued."""
        if self._unreported_drops:
            notice = encode({"type": "dropped", "count": self._unreported_drops})
            self._unreported_drops = 0
            return notice
        _, text = self._queue.popleft()
        self._queued_bytes -= len(text)
        return text
