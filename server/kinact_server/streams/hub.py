"""Which streams are live, who may take a name, who watches, and the delivery of messages."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from kinact_core.protocol.errors import StreamInUse, UnknownStream
from kinact_core.protocol.frames import parse_json
from kinact_core.protocol.messages import LOST, Message, StreamInfo, encode
from kinact_server.runtime import metrics
from kinact_server.runtime.settings import Limits
from kinact_server.streams.endings import DO_NOT_RETRY, TRY_AGAIN, Ending
from kinact_server.streams.history import History
from kinact_server.streams.link import Link
from kinact_server.streams.recent import Place, RecentRuns, catch_up
from kinact_server.streams.run import Run
from kinact_server.streams.watcher import Watcher

REPLACED = Ending("replaced", "a newer connection has this key", DO_NOT_RETRY)
SILENT = Ending("idle", "the link was silent, and another sender asked for the name", TRY_AGAIN)


class Hub:
    def __init__(self, limits: Limits) -> None:
        # Both are by the stream's name. A stream can have watchers before it has a run.
        self.runs: dict[str, Run] = {}
        self.watchers: dict[str, set[Watcher]] = {}
        self.recent = RecentRuns(limits.recent_seconds)
        self._limits = limits
        self._waiting: dict[Run, asyncio.TimerHandle] = {}  # the longest first
        metrics.STREAMS.set_function(lambda: len(self.runs) - len(self._waiting))
        metrics.WATCHERS.set_function(self.watcher_count)

    def live_run(self, stream: str) -> Run:
        if stream not in self.runs:
            raise UnknownStream(f"stream: {stream!r} is not live")
        return self.runs[stream]

    def streams(self) -> list[StreamInfo]:
        return [run.info(len(self.watchers_of(stream))) for stream, run in self.runs.items()]

    def watchers_of(self, stream: str) -> Collection[Watcher]:
        return self.watchers.get(stream, ())

    def watcher_count(self) -> int:
        return sum(len(watchers) for watchers in self.watchers.values())

    def histories(self, stream: str) -> list[History]:
        """Those of the stream's recent runs and of its live one, the oldest first."""
        histories = self.recent.of(stream)
        if run := self.runs.get(stream):
            histories.append(run.history)
        return histories

    # A run and its sender

    def resumable_run(self, stream: str, key: str | None) -> Run | None:
        run = self.runs.get(stream)
        return run if run and run.resumable and run.history.has_key(key) else None

    async def claim(self, stream: str, key: str | None, *, resume: bool) -> Run | None:
        """Returns the run that this sender may resume. If there is none, it frees the name.

        A connected sender gives way only to its own key, or if its link has died silently.
        """
        while run := self.runs.get(stream):
            link = run.link
            if link is None:
                if resume and run.history.has_key(key):
                    return run
                self.finish(run, LOST)
            elif run.history.has_key(key):
                link.end(REPLACED)
                await link.released.wait()
            elif await link.is_alive():
                if run.link is link:
                    raise StreamInUse(
                        f"stream: {stream!r} already has a sender; choose another name"
                    )
            elif run.link is link:  # or it has gone by itself in the meantime
                link.end(SILENT)
                await link.released.wait()
        return None

    def attach(self, run: Run, link: Link) -> None:
        """Give a new or a waiting run its sender. Call it straight after `claim`."""
        run.link = link
        if run in self._waiting:
            self._waiting.pop(run).cancel()
            return
        self.runs[run.stream] = run
        [hello] = run.history.replay(None, resumed=False)
        for watcher in self.watchers_of(run.stream):
            watcher.enqueue(*hello)

    def wait_for_sender(self, run: Run) -> None:
        """Keep the run as it is, for a while. No more of them wait than there may be streams."""
        _release_link(run)
        loop = asyncio.get_running_loop()
        self._waiting[run] = loop.call_later(self._limits.resume_seconds, self.finish, run, LOST)
        if len(self._waiting) > self._limits.streams:
            self.finish(next(iter(self._waiting)), LOST)

    def finish(self, run: Run, cut_short: str | None = None) -> None:
        """Publish the run's last events and its summary. `cut_short` is why it had no `end`."""
        del self.runs[run.stream]
        if run in self._waiting:
            self._waiting.pop(run).cancel()
        try:
            *last_messages, summary = run.recogniser.finish()
            assert summary["type"] == "summary"
            if cut_short and run.resumable:
                summary["cut_short"] = cut_short
            self.publish(run, [*last_messages, summary])
            run.history.close(summary)
            self.recent.add(run.history)
        finally:
            _release_link(run)

    def end_all(self, ending: Ending) -> None:
        """End every run, and the watchers of streams that are not live.

        A live stream's watchers have yet to get its summary. A later call ends them.
        """
        for run in list(self.runs.values()):
            self.end_run(run, ending)
        for stream, watchers in self.watchers.items():
            if stream not in self.runs:
                for watcher in watchers:
                    watcher.end(ending)

    def end_run(self, run: Run, ending: Ending) -> None:
        if run.link:
            run.link.end(ending)
        else:
            self.finish(run, ending.error_code)

    # Delivery

    @contextmanager
    def watching(self, stream: str, watcher: Watcher, place: Place) -> Iterator[None]:
        self.watchers.setdefault(stream, set()).add(watcher)
        watcher.begin_with(catch_up(self.histories(stream), place))
        try:
            yield
        finally:
            self.watchers[stream].remove(watcher)
            if not self.watchers[stream]:
                del self.watchers[stream]

    def publish(self, run: Run, messages: list[Message]) -> None:
        """Queue the messages for the sender and the watchers. Each is encoded only once."""
        watchers = self.watchers_of(run.stream)
        for message in messages:
            text = encode(message)
            if message["type"] == "event":
                metrics.EVENTS.labels(run.recogniser.engine.model.name, message["phase"]).inc()
                run.history.add_event(message, text)
            if run.link:
                run.link.outbox.append(text)
            for watcher in watchers:
                watcher.enqueue(message["type"], text)

    def publish_frame(self, run: Run, sent: str | bytes) -> None:
        """Pass a frame on, as its sender gave it, to the watchers that asked for frames."""
        if run.stream not in self.watchers:
            return
        watchers = [watcher for watcher in self.watchers[run.stream] if "frame" in watcher.types]
        if not watchers:
            return
        frame = parse_json(sent)
        # As a number, a Kinect's id would lose its last digits in JavaScript.
        bodies = [body | {"id": str(body["id"])} for body in frame["bodies"]]
        text = encode(frame | {"type": "frame", "bodies": bodies})
        for watcher in watchers:
            watcher.enqueue("frame", text)

    def reset_counts(self, run: Run) -> None:
        """The watchers learn of it from a fresh `hello`. So does a sender that may carry counts."""
        self.publish(run, run.recogniser.take_messages())  # their counts are from before the reset
        run.recogniser.reset_counts()
        hello, text = run.history.add_reset()
        if run.link and run.resumable and text not in run.link.outbox:
            run.link.outbox.append(text)
            run.link.wake()
        for watcher in self.watchers_of(run.stream):
            watcher.enqueue(hello, text)


def _release_link(run: Run) -> None:
    if run.link:
        run.link.released.set()
        run.link = None
