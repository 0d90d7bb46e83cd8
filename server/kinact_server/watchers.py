"""What is waiting to be sent to one watcher. A slow watcher loses messages and slows nobody."""

import asyncio
from collections import deque
from collections.abc import Collection

from kinact_core.messages import encode

CHOICES = ("event", "prediction", "frame")
QUEUE_LIMIT = 1024
_EXPENDABLE = ("prediction", "frame")


class Watcher:
    def __init__(self, types: Collection[str]) -> None:
        self.types = {*types, "hello", "summary"}
        self.overflowed = asyncio.Event()
        self._queue: deque[tuple[str, str]] = deque()
        self._dropped = 0
        self._arrived = asyncio.Event()

    def offer(self, kind: str, text: str) -> None:
        if kind not in self.types or self.overflowed.is_set():
            return
        self._queue.append((kind, text))
        self._arrived.set()
        if len(self._queue) > QUEUE_LIMIT:
            oldest = next((item for item in self._queue if item[0] in _EXPENDABLE), None)
            if oldest is None:
                self.overflowed.set()
            else:
                self._queue.remove(oldest)
                self._dropped += 1

    async def next(self) -> str:
        while not self._queue:
            self._arrived.clear()
            await self._arrived.wait()
        if self._dropped:
            count, self._dropped = self._dropped, 0
            return encode({"type": "dropped", "count": count})
        return self._queue.popleft()[1]
