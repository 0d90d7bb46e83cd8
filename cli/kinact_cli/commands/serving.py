"""The commands that run a server."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kinact_cli import options
from kinact_cli.commands.replay import opened, show_all
from kinact_cli.printing import complain, say
from kinact_server.runtime.settings import DEFAULT_HOST, CameraAccess, Limits, Settings

if TYPE_CHECKING:
    from collections.abc import Callable

    from kinact_server.server import Server


def _setting(name: str, text: str, **more: Any) -> Any:
    """The flag `--name`, which is also the variable `KINACT_NAME`."""
    variable = "KINACT_" + name.upper().replace("-", "_")
    return Option(f"--{name}", envvar=variable, help=text, **more)


Host = Annotated[str, _setting("host", "The address to listen on; 0.0.0.0 is all of them.")]
Port = Annotated[
    int | None, _setting("port", "Default: 8000. 0 takes a free one.", min=0, max=65535)
]
Models = Annotated[
    Path | None, _setting("models", "A folder of further models, served as they appear.")
]
Origins = Annotated[
    list[str] | None, _setting("allow-origin", "Admit web pages from this origin; repeatable.")
]
Token = Annotated[
    str | None,
    _setting("token", "What clients must give. Off loopback, the default is to make one."),
]
Camera = Annotated[
    CameraAccess,
    _setting(
        "camera",
        "Which pages may send their camera's pictures: none; this machine's; "
        "also others, over TLS; or all.",
    ),
]
TokenFile = Annotated[
    Path | None, _setting("token-file", "Require the token in this file, which is made if need be.")
]


def serve(
    host: Host = DEFAULT_HOST,
    port: Port = None,
    models: Models = None,
    model: options.Model = None,
    device: options.Device = "auto",
    token: Token = None,
    token_file: TokenFile = None,
    allow_origin: Origins = None,
    camera: Camera = CameraAccess.LOCAL,
    tls_cert: Annotated[Path | None, _setting("tls-cert", "Serve TLS with this PEM file.")] = None,
    tls_key: Annotated[Path | None, _setting("tls-key", "Its key, if that is apart.")] = None,
    redis: Annotated[str | None, _setting("redis", "Where replicas list their streams.")] = None,
    log_json: Annotated[bool, _setting("log-json", "Log one JSON object a line.")] = False,
    access_log: Annotated[bool, _setting("access-log", "Log each request.")] = False,
    max_load: Annotated[
        float, _setting("max-load", "Refuse new streams past this load; 1 is never.", min=0, max=1)
    ] = Limits.load,
    max_streams: Annotated[
        int, _setting("max-streams", "Senders at once.", min=0)
    ] = Limits.streams,
    max_watchers: Annotated[
        int, _setting("max-watchers", "Watchers at once.", min=0)
    ] = Limits.watchers,
    max_uploads: Annotated[
        int, _setting("max-uploads", "Uploads at once.", min=0)
    ] = Limits.uploads,
    max_cameras: Annotated[
        int, _setting("max-cameras", "Pages that send pictures, at once.", min=0)
    ] = Limits.cameras,
    max_upload_mb: Annotated[
        int, _setting("max-upload-mb", "An upload's size, in MiB.", min=1)
    ] = Limits.upload_mb,
    max_hours: Annotated[
        float, _setting("max-hours", "An uploaded recording's length.", min=0)
    ] = Limits.recording_hours,
    idle_seconds: Annotated[
        float, _setting("idle-seconds", "How long a connection may stand still.", min=0.1, max=1e6)
    ] = Limits.idle_seconds,
    grace_seconds: Annotated[
        float, _setting("grace-seconds", "How long a shutdown waits for uploads.", min=0.1, max=1e6)
    ] = Limits.grace_seconds,
    resume_seconds: Annotated[
        float, _setting("resume-seconds", "How long a run waits for its sender.", min=0, max=1e6)
    ] = Limits.resume_seconds,
    recent_seconds: Annotated[
        float, _setting("recent-seconds", "How long an ended run's events stay.", min=0, max=1e6)
    ] = Limits.recent_seconds,
) -> None:
    """Run the server."""
    import logging

    from kinact_server.runtime import logs
    from kinact_server.server import Server

    settings = Settings(
        host=host,
        port=port,
        models_folder=models,
        default_model=model,
        device=device,
        token=token,
        token_file=token_file,
        allowed_origins=allow_origin or (),
        camera_access=camera,
        tls_certificate=tls_cert,
        tls_key=tls_key,
        redis_url=redis,
        limits=Limits(
            streams=max_streams,
            watchers=max_watchers,
            load=max_load,
            uploads=max_uploads,
            cameras=max_cameras,
            upload_mb=max_upload_mb,
            recording_hours=max_hours,
            idle_seconds=idle_seconds,
            grace_seconds=grace_seconds,
            resume_seconds=resume_seconds,
            recent_seconds=recent_seconds,
        ),
    )
    logs.configure(as_json=log_json, log_requests=access_log)
    logger = logging.getLogger("kinact")
    show = logger.info if log_json else say
    warn = logger.warning if log_json else complain
    server = Server(settings)

    async def announce() -> None:
        show(_ready_line(server))
        for line in server.token_instructions(for_a_log=log_json):
            show(line)
        await server.until_stopped()

    show_start(server, show, warn)
    server.run(when_ready=announce)


def demo(
    file: Annotated[Path | None, Argument(help="A recording to play instead.")] = None,
    host: Host = DEFAULT_HOST,
    port: Port = None,
    models: Models = None,
    model: options.Model = None,
    device: options.Device = "auto",
    token: Token = None,
    token_file: TokenFile = None,
    allow_origin: Origins = None,
    camera: Camera = CameraAccess.LOCAL,
    seconds: Annotated[float | None, Option(min=0, help="Stop after this long.")] = None,
    speed: options.Speed = 1.0,
    browser: Annotated[bool, Option(help="Open the dashboard.")] = True,
) -> None:
    """Run a server, its dashboard and a simulated person. If port 8000 is taken, on a free one."""
    from kinact import AsyncClient, paced
    from kinact_core.simulation.person import SimulatedPerson
    from kinact_server.runtime import logs
    from kinact_server.server import Server
    from kinact_server.streams.demo import Demo, first_seconds

    if file:
        frames = opened(file)
        source_line = f"Playing {file}."
    else:
        person = SimulatedPerson()
        frames = person.perform(person.routine())
        source_line = "This is a simulated person, not a recording."
    if seconds is not None:
        frames = first_seconds(frames, seconds)

    settings = Settings(
        host=host,
        port=port,
        free_port_if_taken=True,
        models_folder=models,
        default_model=model,
        device=device,
        token=token,
        token_file=token_file,
        allowed_origins=allow_origin or (),
        camera_access=camera,
    )
    logs.configure(as_json=False, log_requests=False)
    controls = Demo()
    server = Server(settings, demo=controls)

    async def play() -> None:
        say("\n".join([_ready_line(server), *server.token_instructions(), source_line]))
        if browser:
            open_browser(server.dashboard_link)
        source = paced(controls.with_displacements(frames), speed)
        client = AsyncClient(server.url, server.token)
        await show_all(client.send(source, controls.stream))

    show_start(server, say, complain)
    server.run(when_ready=play)


def show_start(server: Server, show: Callable[[str], None], warn: Callable[[str], None]) -> None:
    device = server.device
    where = device.name
    if device.gpu_is_faulty:
        warn(device.note)
    elif device.note:
        where += f" ({device.note})"
    show(f"Device: {where}. Models: {', '.join(server.model_names)}. Warming up...")


def _ready_line(server: Server) -> str:
    return f"Ready at {server.url} (the dashboard; Ctrl-C stops it)"


def open_browser(url: str) -> None:
    import os
    import sys
    import threading
    import webbrowser

    # On Linux with no screen, Python would start a text browser over our own output.
    has_browser = any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    if sys.platform != "linux" or has_browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
