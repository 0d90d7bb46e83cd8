"""The command that opens the studio."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, get_app_dir

from kinact_cli import options
from kinact_cli.commands.serving import Port, open_browser, show_start
from kinact_cli.printing import complain, say
from kinact_server.runtime.settings import Settings


def studio(
    folder: Annotated[Path, Argument(help="A data folder. It is made if need be.")] = Path(
        "my_data"
    ),
    port: Port = None,
    device: options.Device = "auto",
    token: Annotated[
        str | None, Option(envvar="KINACT_TOKEN", help="Default: one that it makes and keeps.")
    ] = None,
    recipe: Annotated[str | None, Option(help="Train by this TOML file.")] = None,
    browser: Annotated[bool, Option(help="Open the studio.")] = True,
) -> None:
    """Record, label, train and try, in a browser. It keeps to the folder's last port."""
    from kinact_server.runtime import logs
    from kinact_server.server import Server

    settings = Settings(
        port=port,
        free_port_if_taken=True,
        models_folder=folder,
        device=device,
        token=token,
        token_file=Path(get_app_dir("kinact"), "studio-token"),
        studio_folder=folder,
        studio_recipe=recipe,
    )
    logs.configure(as_json=False, log_requests=False)
    server = Server(settings)

    async def announce() -> None:
        say(f"Ready at {server.studio_link} (the studio; Ctrl-C stops it)")
        say(f"Its data folder is {folder.resolve()}")
        if browser:
            open_browser(server.studio_link)
        await server.until_stopped()

    show_start(server, say, complain)
    server.run(when_ready=announce)
