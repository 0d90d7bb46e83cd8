"""Passing a stream's events on to other programs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinact_cli import options
from kinact_cli.printing import complain, event_line, say

if TYPE_CHECKING:
    from kinact.outputs.keys import Binding
    from kinact.outputs.output import Output


def relay(
    server: options.Server = None,
    token: options.Token = None,
    stream: options.Stream = "default",
    osc: Annotated[
        list[str] | None, Option(metavar="HOST:PORT", help="Send OSC there. May be repeated.")
    ] = None,
    mqtt: Annotated[
        str | None, Option(metavar="URL", help="Publish to mqtt://USER:PASSWORD@HOST:PORT/PREFIX.")
    ] = None,
    key: Annotated[
        list[str] | None,
        Option(metavar="LABEL=KEY", help="Tap a key, such as space or ctrl+z. May be repeated."),
    ] = None,
    hold: Annotated[
        list[str] | None,
        Option(metavar="LABEL=KEY", help="Hold a key while the action lasts. May be repeated."),
    ] = None,
    labels: options.Labels = None,
    nearest: Annotated[
        bool, Option("--nearest", help="Only the person nearest to the sensor.")
    ] = False,
    zone: Annotated[
        str | None,
        Option(metavar="X1,X2,Z1,Z2", help="Only people there: metres across, and away."),
    ] = None,
    cooldown: Annotated[
        float, Option(min=0, metavar="SECONDS", help="Pass each label on at most this often.")
    ] = 0.0,
) -> None:
    """Pass a stream's events on as OSC, MQTT or key presses."""
    import asyncio

    from kinact import AsyncClient
    from kinact.outputs.keys import Binding
    from kinact.outputs.relay import Relay
    from kinact.outputs.selection import Selection, Zone
    from kinact_core.protocol.errors import BadRequest

    bindings = [Binding.parse(text, held=False) for text in key or ()]
    bindings += [Binding.parse(text, held=True) for text in hold or ()]
    if not (osc or mqtt or bindings):
        raise BadRequest("relay: give --osc, --mqtt, --key or --hold")
    wanted = [name.strip() for name in labels.split(",") if name.strip()] if labels else None
    selection = Selection(wanted, Zone.parse(zone) if zone else None, nearest, cooldown)
    client = AsyncClient(server, token)
    messages = client.watch(stream)

    _end_as_on_ctrl_c()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        outputs = [
            stack.enter_context(closing(output))
            for output in _outputs(osc or [], mqtt, bindings, stream)
        ]
        running = Relay(
            outputs,
            selection,
            labels=[*(wanted or ()), *(binding.label for binding in bindings)],
            on_event=lambda event: say(event_line(event)),
            warn=complain,
        )
        say(f"Relaying the stream {stream!r} of {client.url} (Ctrl-C stops it)")
        asyncio.run(running.run(messages))


def _outputs(
    osc: list[str], mqtt: str | None, bindings: list[Binding], stream: str
) -> Iterator[Output]:
    if bindings:
        from kinact.outputs.keys import KeyOutput

        with _needing("keys"):
            keys = KeyOutput(bindings)
        yield keys
    for address in osc:
        with _needing("osc"):
            from kinact.outputs.osc import OscOutput
        yield OscOutput(address, complain)
    if mqtt:
        with _needing("mqtt"):
            from kinact.outputs.mqtt import MqttOutput
        yield MqttOutput(mqtt, stream, complain)


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    from kinact_core.protocol.errors import BadRequest

    try:
        yield
    except ModuleNotFoundError as error:
        raise BadRequest(f'this needs {error.name}; run `pip install ".[{extra}]"`') from None


def _end_as_on_ctrl_c() -> None:
    """So that the keys are let go when a service manager or a closing terminal stops us."""
    import signal

    for name in "SIGTERM", "SIGHUP", "SIGBREAK":
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
