"""The `kinact` command. Each command imports what it needs when it runs, so start-up is quick."""

import sys
from typing import Annotated

import typer

from kinact_cli.commands import (
    doctor,
    files,
    papers,
    relay,
    replay,
    sensor,
    serving,
    studio,
    training,
)
from kinact_cli.printing import complain, escape_what_cannot_be_encoded, say
from kinact_cli.progress import progress
from kinact_core.progress import video_progress

app = typer.Typer(
    help="Recognise what people in front of a camera or a Kinect are doing, while they do it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    serving.demo,
    serving.serve,
    studio.studio,
    sensor.capture,
    replay.replay,
    relay.relay,
    sensor.record,
    files.classify,
    files.detect,
    files.inspect,
    files.convert,
    training.train,
    training.evaluate,
    papers.reproduce,
    doctor.doctor,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"kinact {version('kinact')}")
        raise typer.Exit


@app.callback()
def _shared_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Options that come before the command."""


def main() -> None:
    escape_what_cannot_be_encoded()
    video_progress.set(progress)
    try:
        app()
    except ModuleNotFoundError as error:
        complain(f"this command needs {error.name}; for the full install, run `pip install .`")
        sys.exit(1)
    except Exception as error:
        from concurrent.futures import BrokenExecutor

        from kinact_core.protocol.errors import KinactError

        if not isinstance(error, KinactError | OSError | BrokenExecutor):
            raise
        complain(error)
        sys.exit(1)
