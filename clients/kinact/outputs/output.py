"""What the relay asks of each of its outputs."""

from collections.abc import Callable

from kinact_core.protocol.messages import Event, Prediction

Warn = Callable[[str], None]


class Output:
    """An output takes what it has a use for. None may wait long, since they share a thread."""

    def event(self, event: Event, *, late: bool) -> None:
        """A `late` one happened while the link to the server was lost."""

    def progress(self, label: str, prediction: Prediction) -> None:
        """At each step of an action that is decided and has not ended."""

    def silence(self) -> None:
        """Nothing is heard of the stream, so nobody knows whether its open actions go on."""

    def close(self) -> None:
        pass
