"""Commands for the PC that the Kinect or the camera is plugged into."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from kinact_cli import options
from kinact_cli.printing import complain, say

if TYPE_CHECKING:
    from collections.abc import AsyncGenerator, Callable

    from kinact_core.protocol.frames import Frame

_REPETITIONS = 10
_LONGEST_REPETITION_SECONDS = 40.0


def capture(
    camera: options.Camera = None,
    mirrored: options.Mirrored = False,
    server: options.Server = None,
    token: options.Token = None,
    stream: options.Stream = "default",
    model: options.Model = None,
    min_confidence: options.MinConfidence = None,
    labels: options.Labels = None,
) -> None:
    """Stream a Kinect v2 or a webcam to a server, and print the events."""
    import asyncio

    from kinact import AsyncClient
    from kinact_cli.capture_view import CaptureView

    view = CaptureView()
    client = AsyncClient(server, token)
    frames = view.watch(_sensor_frames(camera, mirrored, view.notify))
    name = options.served_name(model)
    asyncio.run(
        view.show(
            client.send(
                frames, stream, model=name, min_confidence=min_confidence, labels=labels, live=True
            )
        )
    )


def record(
    out: Annotated[Path, Argument(help="The new recording, NAME.jsonl.")],
    label: Annotated[
        str | None, Option(help="Prompt for this action, and write its labels.")
    ] = None,
    reps: Annotated[
        int | None, Option(min=1, help="Repetitions of the action. Default: 10.")
    ] = None,
    seconds: Annotated[
        float | None,
        Option(min=0.1, help="Stop after this long. With --label, the longest repetition: 40."),
    ] = None,
    server: Annotated[
        str | None, Option(help="Record a stream on this server, not the Kinect.")
    ] = None,
    stream: Annotated[str | None, Option(help="That stream's name.")] = None,
    token: options.Token = None,
    camera: options.Camera = None,
    mirrored: options.Mirrored = False,
) -> None:
    """Record the Kinect, a webcam, or a stream on a server."""
    import asyncio
    from contextlib import suppress

    from kinact import AsyncClient
    from kinact.sources.stream import stream_frames
    from kinact_core.protocol.errors import BadRequest
    from kinact_core.protocol.messages import IDLE
    from kinact_core.recorder.prompter import Prompter
    from kinact_core.recorder.recorder import Recorder
    from kinact_core.recordings.labels import label_key

    if (server or stream) and (camera is not None or mirrored):
        raise BadRequest("give either --camera, or --server and --stream")
    if reps and label is None:
        raise BadRequest("--reps needs --label, the name of the action")
    if label is not None and (label_key(label) in ("", IDLE) or not label.isprintable()):
        raise BadRequest(
            f"label: {label!r} cannot name an action; rests are recorded as idle anyway"
        )
    recorder, prompter = Recorder(out), None
    if label:
        prompter = Prompter(
            label=label.strip(),
            repetitions=reps or _REPETITIONS,
            longest_seconds=seconds or _LONGEST_REPETITION_SECONDS,
            say=_cue,
        )
    if server or stream:
        client = AsyncClient(server, token)
        frames = stream_frames(client, stream or "default", complain)
        say(f"Recording the stream {stream or 'default'!r} as it comes (Ctrl-C stops it)")
    else:
        frames = _sensor_frames(camera, mirrored, complain)
        sensor = "the Kinect" if camera is None else f"skeletons from camera {camera}"
        say(f"Recording {sensor} (Ctrl-C stops it)")
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(recorder.run(frames, prompter, None if prompter else seconds))
    finally:
        if recorder.frames:
            written = f"Wrote {out}: {recorder.frames} frames, {recorder.seconds:.1f} s"
            if prompter:
                written += f", {len(prompter.spans)} of {prompter.repetitions} repetitions"
            say(written)
    if not recorder.frames:
        complain("no frame came, so nothing was written")
        raise Exit(1)


def _sensor_frames(
    camera: int | None, mirrored: bool, notify: Callable[[str], None]
) -> AsyncGenerator[Frame, None]:
    from kinact import camera_frames, kinect_frames
    from kinact_core.protocol.errors import BadRequest

    if camera is not None:
        return camera_frames(camera, notify, mirrored=mirrored)
    if mirrored:
        raise BadRequest("--mirrored needs --camera, the number of a webcam")
    return kinect_frames(notify)


def _cue(text: str) -> None:
    """With a beep: the person stands too far from the screen to read it."""
    import sys

    if text.startswith("Go:") and sys.stdout.isatty():
        text += "\a"
    say(text)
