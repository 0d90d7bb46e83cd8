"""Sending a recording to a server, and printing what comes back."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from kinact_cli import options
from kinact_cli.printing import complain, show_message

if TYPE_CHECKING:
    from collections.abc import Iterator

    from kinact.transport.connection import Messages
    from kinact_core.protocol.frames import Frame


def replay(
    file: Annotated[Path, Argument(help="A recording.")],
    server: options.Server = None,
    token: options.Token = None,
    stream: options.Stream = "default",
    speed: options.Speed = 1.0,
    model: options.Model = None,
    min_confidence: options.MinConfidence = None,
    labels: options.Labels = None,
    layout: options.Layout = None,
    fps: options.Fps = None,
    mirrored: options.Mirrored = False,
) -> None:
    """Send a recording to a server, and print the events."""
    import asyncio

    from kinact import AsyncClient, paced

    frames = paced(opened(file, options.layout_of(layout, mirrored), fps), speed)
    name = options.served_name(model)
    asyncio.run(
        show_all(
            AsyncClient(server, token).send(
                frames, stream, model=name, min_confidence=min_confidence, labels=labels
            )
        )
    )


async def show_all(messages: Messages) -> None:
    from contextlib import aclosing

    async with aclosing(messages):
        async for message in messages:
            show_message(message)


def opened(file: Path, layout: str | None = None, fps: float | None = None) -> Iterator[Frame]:
    """Reads the first frame at once, so that a wrong file fails before anything else starts.

    A video is read whole, since a slow machine would not find its poses at the video's own pace.
    """
    from itertools import chain

    from kinact_core.recordings.formats.video import is_video
    from kinact_core.recordings.reading import read_named

    frames = read_named(file, layout, fps, lambda warning: complain(f"{file}: {warning}"))
    if is_video(file):
        return iter(list(frames))
    return chain([next(frames)], frames)
