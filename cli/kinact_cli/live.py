"""Commands that serve or send a stream."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kinact_cli import options
from kinact_cli.printing import complain, say, show_message

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from kinact.connection import Messages
    from kinact_core.frames import Frame
    from kinact_server.demo import Demo
    from kinact_server.service import Service

_DEFAULT_PORT = 8000


def serve(
    host: options.Host = "127.0.0.1",
    port: Annotated[
        int, Option(envvar="KINACT_PORT", min=0, max=65535, help="0 takes a free port.")
    ] = _DEFAULT_PORT,
    models: Annotated[
        Path | None,
        Option(envvar="KINACT_MODELS", help="A folder of further models, served as they appear."),
    ] = None,
    model: options.Model = None,
    device: options.Device = "auto",
    allow_origin: Annotated[
        list[str] | None,
        Option(envvar="KINACT_ALLOW_ORIGIN", help="Admit web pages from this origin; repeatable."),
    ] = None,
) -> None:
    """Run the server."""
    import asyncio
    import logging

    from kinact_server import serve as server
    from kinact_server.origins import is_loopback

    async def announce(url: str) -> None:
        say(f"Ready at {url} (the dashboard; Ctrl-C stops it)")
        await asyncio.Event().wait()

    logging.basicConfig(format="%(message)s")
    logging.getLogger("kinact").setLevel(logging.INFO)
    listener = server.listen(host, port)
    if not is_loopback(listener.getsockname()[0]):
        complain("anyone who can reach this address can send, watch and upload")
    server.serve(_service(models, model, device), listener, announce, allow_origin or ())


def demo(
    file: Annotated[Path | None, Argument(help="A recording to play instead.")] = None,
    port: Annotated[
        int | None,
        Option(
            envvar="KINACT_PORT",
            min=0,
            max=65535,
            help="Default: 8000, or a free port if that is taken.",
        ),
    ] = None,
    model: options.Model = None,
    device: options.Device = "auto",
    seconds: Annotated[float | None, Option(min=0, help="Stop after this long.")] = None,
    speed: options.Speed = 1.0,
    browser: Annotated[bool, Option(help="Open the dashboard.")] = True,
) -> None:
    """Run a server, its dashboard and a simulated person."""
    from kinact import AsyncClient, paced
    from kinact_core.errors import Unavailable
    from kinact_core.simulation import SimulatedPerson
    from kinact_server import serve as server
    from kinact_server.demo import Demo

    person, controls = SimulatedPerson(), Demo()
    frames = _recording(file) if file else person.perform(person.routine())

    async def play(url: str) -> None:
        who = f"Playing {file}" if file else "This is a simulated person, not a recording"
        say(f"Ready at {url} (the dashboard; Ctrl-C stops it)\n{who}.")
        if browser:
            _open_browser(url)
        source = paced(controls.disturbed(_first(frames, seconds)), speed)
        await show_all(AsyncClient(url).send(source, controls.stream))

    try:
        listener = server.listen("127.0.0.1", _DEFAULT_PORT if port is None else port)
    except Unavailable:
        if port is not None:
            raise
        listener = server.listen("127.0.0.1", 0)
    server.serve(_service(None, model, device, controls), listener, play)


def replay(
    file: Annotated[Path, Argument(help="A recording.")],
    server: options.Server = None,
    stream: options.Stream = "default",
    speed: options.Speed = 1.0,
    model: options.Model = None,
    min_confidence: options.MinConfidence = None,
    layout: options.Layout = None,
    fps: options.Fps = None,
) -> None:
    """Send a recording to a server, and print the events."""
    import asyncio

    from kinact import AsyncClient, paced

    frames = paced(_recording(file, layout, fps), speed)
    name = options.served_name(model)
    asyncio.run(
        show_all(
            AsyncClient(server).send(frames, stream, model=name, min_confidence=min_confidence)
        )
    )


async def show_all(messages: Messages) -> None:
    from contextlib import aclosing

    async with aclosing(messages):
        async for message in messages:
            show_message(message)


def _service(
    models: Path | None, model: str | None, device: str, demo: Demo | None = None
) -> Service:
    from kinact_models.devices import choose_device
    from kinact_server.catalogue import Catalogue
    from kinact_server.service import Service

    catalogue, chosen = Catalogue(models, model), choose_device(device)
    if chosen.note:
        complain(chosen.note)
    say(f"Device: {chosen.name}. Models: {', '.join(catalogue.models)}. Warming up...")
    return Service(catalogue, chosen.name, demo)


def _open_browser(url: str) -> None:
    import os
    import sys
    import threading
    import webbrowser

    # With no screen, Python would start a text browser over our own output.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _recording(file: Path, layout: str | None = None, fps: float | None = None) -> Iterator[Frame]:
    """Reads the first frame at once, so that a wrong file fails before anything else starts."""
    from itertools import chain

    from kinact_core.recordings import read_named

    frames = read_named(file, layout, fps)
    return chain([next(frames)], frames)


def _first(frames: Iterable[Frame], seconds: float | None) -> Iterator[Frame]:
    start = None
    for frame in frames:
        start = frame.t if start is None else start
        if seconds is not None and frame.t - start > seconds:
            return
        yield frame
