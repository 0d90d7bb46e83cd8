"""From a stream's messages to the outputs. The client sees to it that each event comes once."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import aclosing

from kinact.outputs.output import Output, Warn
from kinact.outputs.selection import Selection
from kinact.transport.connection import Messages
from kinact_core.protocol.messages import Event, Hello, Message, Prediction, missed_text
from kinact_core.recordings.labels import label_key

_SILENT_SECONDS = 1.5
_CHECK_SECONDS = 0.25


class Relay:
    """An action is passed on whole or not at all: its end follows its decision.

    `labels` are those that the user has named. A model that lacks one gives a warning.
    """

    def __init__(
        self,
        outputs: Sequence[Output],
        selection: Selection,
        *,
        labels: Collection[str] = (),
        on_event: Callable[[Event], None],
        warn: Warn,
    ) -> None:
        self._outputs = outputs
        self._selection = selection
        self._labels = labels
        self._on_event = on_event
        self._warn = warn
        self._run: str | None = None
        self._open: dict[int, str] = {}  # the label of each action that was passed on, by its id
        self._unplaced: defaultdict[int, list[Event]] = defaultdict(list)  # by person
        self._catching_up = False
        self._silent_checks = 0

    async def run(self, messages: Messages) -> None:
        """Until the messages end, or raise."""
        watchdog = asyncio.create_task(self._notice_silence())
        try:
            async with aclosing(messages):
                async for message in messages:
                    self.take(message)
        finally:
            watchdog.cancel()

    def take(self, message: Message) -> None:
        if message["type"] == "prediction":
            self._take_prediction(message)
        elif message["type"] == "event":
            self._take_event(message)
        elif message["type"] == "hello":
            self._take_hello(message)
        elif message["type"] == "missed":
            self._warn(missed_text(message))
        elif message["type"] == "error":
            self._catching_up = True
            self._tell_of_silence()
            self._warn(f"{message['message']} (trying again)")

    def _take_hello(self, hello: Hello) -> None:
        if hello["run"] == self._run:
            return
        self._run = hello["run"]
        self._selection.start_afresh()
        self._unplaced.clear()
        actions = hello["model"]["labels"][1:]
        for label in self._labels:
            if label_key(label) not in map(label_key, actions):
                self._warn(f"the stream's model has no {label!r}, but {', '.join(actions)}")

    def _take_prediction(self, prediction: Prediction) -> None:
        self._catching_up, self._silent_checks = False, 0
        self._selection.see(prediction)
        for event in self._unplaced.pop(prediction["person"], ()):
            self._take_event(event)
        if prediction["event"] is not None and prediction["event"] in self._open:
            for output in self._outputs:
                output.progress(self._open[prediction["event"]], prediction)

    def _take_event(self, event: Event) -> None:
        if event["id"] in self._open:
            del self._open[event["id"]]
        elif self._selection.waits_for_place(event["person"]):
            if not self._catching_up:  # or else nobody will ever say where they were
                self._unplaced[event["person"]].append(event)
            return
        elif event["phase"] == "decided" and self._selection.takes(event):
            self._open[event["id"]] = event["label"]
        else:
            return
        for output in self._outputs:
            output.event(event, late=self._catching_up)
        self._on_event(event)

    async def _notice_silence(self) -> None:
        """A sender that has lost its own link leaves its actions open for a minute."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            self._silent_checks += 1
            if self._silent_checks * _CHECK_SECONDS >= _SILENT_SECONDS:
                self._tell_of_silence()

    def _tell_of_silence(self) -> None:
        for output in self._outputs:
            output.silence()
