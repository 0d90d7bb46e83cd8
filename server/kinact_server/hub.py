"""Which streams are live, and who watches them."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from kinact_core.errors import StreamInUse, UnknownStream
from kinact_core.messages import Hello, Message, StreamInfo, encode
from kinact_models.recogniser import Recogniser
from kinact_server.watchers import Watcher


class Run:
    """One sender's connection."""

    def __init__(
        self, name: str, key: str | None, recogniser: Recogniser, deadline: asyncio.Timeout
    ) -> None:
        self.name, self.key, self.recogniser, self.deadline = name, key, recogniser, deadline
        self.id = secrets.token_hex(8)
        self.replaced = False
        self.over = asyncio.Event()
        self.arrivals: deque[float] = deque(maxlen=60)
        self.latencies: deque[float] = deque(maxlen=30)

    def hello(self) -> Hello:
        return {
            "type": "hello",
            "stream": self.name,
            "run": self.id,
            "device": self.recogniser.engine.device,
            "min_confidence": self.recogniser.min_confidence,
            "model": self.recogniser.engine.model.info,
            **self.recogniser.counts(),
        }

    def info(self, watchers: int) -> StreamInfo:
        seconds = time.perf_counter() - self.arrivals[0] if self.arrivals else 0
        return {
            "name": self.name,
            "run": self.id,
            "model": self.recogniser.engine.model.name,
            "frames": self.recogniser.frames,
            "people": self.recogniser.tracker.in_view,
            "watchers": watchers,
            "fps": round((len(self.arrivals) - 1) / seconds, 1) if seconds else 0.0,
            "latency_ms": round(1000 * sum(self.latencies) / max(len(self.latencies), 1), 3),
            **self.recogniser.counts(),
        }


class Hub:
    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._watchers: dict[str, set[Watcher]] = {}

    def get(self, name: str) -> Run:
        if name not in self._runs:
            raise UnknownStream(f"stream: {name!r} is not live")
        return self._runs[name]

    def streams(self) -> list[StreamInfo]:
        return [run.info(len(self._watchers.get(name, ()))) for name, run in self._runs.items()]

    @asynccontextmanager
    async def sending(self, run: Run, last_words: list[str]) -> AsyncIterator[None]:
        """Hold the run's name. However it ends, its closing messages go to the watchers and to
        `last_words`."""
        while old := self._runs.get(run.name):
            if not (old.key and secrets.compare_digest(old.key.encode(), (run.key or "").encode())):
                raise StreamInUse(f"stream: {run.name!r} already has a sender; choose another name")
            if not (old.replaced or old.deadline.expired()):
                old.replaced = True
                old.deadline.reschedule(0)
            await old.over.wait()
        self._runs[run.name] = run
        self.publish(run, [run.hello()])
        try:
            yield
        finally:
            del self._runs[run.name]
            run.over.set()
            last_words += self.publish(run, run.recogniser.finish())

    @contextmanager
    def watching(self, name: str, watcher: Watcher) -> Iterator[None]:
        self._watchers.setdefault(name, set()).add(watcher)
        if run := self._runs.get(name):
            watcher.offer("hello", encode(run.hello()))
        try:
            yield
        finally:
            self._watchers[name].remove(watcher)
            if not self._watchers[name]:
                del self._watchers[name]

    def publish(self, run: Run, messages: list[Message]) -> list[str]:
        """Offer the messages to the run's watchers. Returns their text, which is made once."""
        texts = list(map(encode, messages))
        for watcher in self._watchers.get(run.name, ()):
            for message, text in zip(messages, texts, strict=True):
                watcher.offer(message["type"], text)
        return texts

    def publish_frame(self, run: Run, frame: dict[str, Any]) -> None:
        wanting = [each for each in self._watchers.get(run.name, ()) if "frame" in each.types]
        if wanting:
            # As a number, a Kinect's id would lose its last digits in JavaScript.
            bodies = [body | {"id": str(body["id"])} for body in frame["bodies"]]
            text = encode(frame | {"type": "frame", "bodies": bodies})
            for watcher in wanting:
                watcher.offer("frame", text)

    def reset(self, run: Run) -> None:
        """Zero the counts, and tell the watchers with a fresh `hello`."""
        run.recogniser.reset_counts()
        self.publish(run, [run.hello()])
