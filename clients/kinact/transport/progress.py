"""How far a client has got in a stream, so that it can go on from there after a lost link."""

import time
from collections import Counter, defaultdict
from typing import Any

from kinact_core.protocol.messages import LOST, Event, Hello, Message, Summary, no_measures


class Progress:
    """Every message passes through `take`, and each action comes out once decided and once ended.

    An action whose end the server can no longer give is ended here, as not completed.
    """

    def __init__(self) -> None:
        self.run: str | None = None
        self.summary: Summary | None = None
        self.can_resume = False  # a server from before resuming gives no cursor
        self.next_event = 1
        self.counts_by_person: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._cursor = 0
        self._greeted_at = time.monotonic()
        self._open: dict[int, Event] = {}
        self._given_up: set[int] = set()

    def query(self, *, with_events: bool = True) -> dict[str, Any]:
        """What tells the server where to go on."""
        after = "summary" if self.summary else self._cursor if with_events else None
        return {
            "run": self.run,
            "after": after if self.run else None,
            "since": round(time.monotonic() - self._greeted_at, 3),
        }

    def take(self, message: Message) -> list[Message]:
        """The messages to pass on in its place."""
        if message["type"] == "event":
            return self._take_event(message)
        if message["type"] == "hello":
            return self._take_hello(message)
        if message["type"] == "summary":
            self.summary = message
            return [*self.give_up_open_actions(), message]
        if message["type"] == "missed":
            if message["count"] is None:  # the run is gone, and that need not be said again
                self.summary = self.own_summary(frames=0)
            else:
                self._given_up.clear()  # their ends are among those that it counts
            return [*self.give_up_open_actions(), message]
        return [message]

    def give_up_open_actions(self) -> list[Message]:
        ends: list[Message] = []
        for event in self._open.values():
            ended = event.copy()
            ended["phase"], ended["end"], ended["completed"] = "ended", event["decided_at"], False
            ended["count"] = self.counts_by_person[event["person"]][event["label"]]
            ended["measures"] = no_measures()
            ends.append(ended)
        self._given_up.update(self._open)
        self._open.clear()
        return ends

    def own_summary(self, frames: int) -> Summary:
        """For a run whose server is gone: the counts as far as they were heard."""
        by_person = {str(n): dict(own) for n, own in sorted(self.counts_by_person.items()) if own}
        return {
            "type": "summary",
            "frames": frames,
            "counts": dict(sum(self.counts_by_person.values(), Counter[str]())),
            "counts_by_person": by_person,
            "cut_short": LOST,
        }

    def _take_hello(self, hello: Hello) -> list[Message]:
        ends = []
        if hello["run"] != self.run:
            ends = self.give_up_open_actions()
            self._given_up.clear()
        self.run, self.summary = hello["run"], None
        self.can_resume = "cursor" in hello
        self._cursor = hello.get("cursor", 0)
        self._greeted_at = time.monotonic()
        self.counts_by_person.clear()
        for person, own in hello["counts_by_person"].items():
            self.counts_by_person[int(person)].update(own)
        return [*ends, hello]

    def _take_event(self, event: Event) -> list[Message]:
        self._cursor += 1
        self.next_event = max(self.next_event, event["id"] + 1)
        if event["phase"] == "decided":
            self._open[event["id"]] = event.copy()
            return [event]
        self._open.pop(event["id"], None)
        if event["completed"]:
            self.counts_by_person[event["person"]][event["label"]] += 1
        if event["id"] not in self._given_up:
            return [event]
        self._given_up.remove(event["id"])
        return [{"type": "missed", "count": 1}] if event["completed"] else []
