"""Commands that work through recordings, in this process or on a server."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from kinact_cli import options, printing
from kinact_cli.parallel import results_in_order

if TYPE_CHECKING:
    from kinact_core.protocol.messages import Detection
    from kinact_models.backends.engine import Engine

Files = Annotated[list[Path], Argument(help="Recordings, or folders of them.")]
Server = Annotated[str | None, Option("--server", help="Use this server, not this process.")]


def classify(
    files: Files,
    model: options.Model = None,
    fraction: Annotated[
        float, Option(min=0, max=1, help="Use only this first part of each clip.")
    ] = 1.0,
    labels: options.Labels = None,
    layout: options.Layout = None,
    fps: options.Fps = None,
    mirrored: options.Mirrored = False,
    server: Server = None,
    token: options.Token = None,
    json: options.Json = False,
) -> None:
    """Name the one action in each file."""
    import kinact

    if server:
        job = partial(kinact.Client(server, token).classify, model=options.served_name(model))
    else:
        job = partial(kinact.classify, model=model)
    job = partial(
        job, fraction=fraction, labels=labels, layout=options.layout_of(layout, mirrored), fps=fps
    )
    failed = _for_each(_recordings(files), job, None if json else printing.classification_text)
    raise Exit(int(failed))


def detect(
    files: Files,
    model: options.Model = None,
    min_confidence: options.MinConfidence = None,
    labels: options.Labels = None,
    layout: options.Layout = None,
    fps: options.Fps = None,
    mirrored: options.Mirrored = False,
    server: Server = None,
    token: options.Token = None,
    json: options.Json = False,
    report: Annotated[
        Path | None, Option(help="Also write a summary of the one recording, NAME.html.")
    ] = None,
    csv: Annotated[Path | None, Option(help="Also write a row for each event, NAME.csv.")] = None,
    steps: Annotated[
        bool, Option("--steps", help="With --csv: a row for each step, with its scores.")
    ] = False,
) -> None:
    """Find, count and measure every action in each file."""
    import kinact
    from kinact_cli import exports
    from kinact_core.protocol.errors import BadRequest

    recordings = [file for file in _recordings(files) if not (csv and exports.is_table(file))]
    if report:
        exports.check_report(report, recordings)
    if csv:
        exports.check_table(csv)
    elif steps:
        raise BadRequest("--steps needs --csv, the file for them")

    if server:
        job = partial(kinact.Client(server, token).detect, model=options.served_name(model))
    else:
        job = partial(kinact.detect, model=model)
    job = partial(
        job,
        include=["predictions"] if steps else [],
        min_confidence=min_confidence,
        labels=labels,
        layout=options.layout_of(layout, mirrored),
        fps=fps,
    )
    with exports.new_table(csv, steps) if csv else nullcontext() as table:

        def export(file: Path, detection: Detection) -> None:
            if table:
                table.add(file, detection)
            if report:
                exports.write_report(report, file, detection)
            detection.pop("predictions", None)  # they were for the table alone

        failed = _for_each(recordings, job, None if json else printing.detection_text, export)
    raise Exit(int(failed))


def inspect(
    files: Files,
    layout: options.Layout = None,
    fps: options.Fps = None,
    mirrored: options.Mirrored = False,
    json: options.Json = False,
) -> None:
    """Say what each file holds, and what was assumed to read it."""
    from kinact_core.recordings import reading

    as_text = None if json else printing.inspection_text
    failed = _for_each(
        _recordings(files),
        partial(reading.inspect, layout=options.layout_of(layout, mirrored), fps=fps),
        as_text,
    )
    raise Exit(int(failed))


def convert(
    source: Annotated[Path, Argument(metavar="IN", help="A recording in any layout, or a folder.")],
    out: Annotated[Path, Argument(help="The new file, NAME.jsonl, or a folder for a folder.")],
    layout: options.Layout = None,
    fps: options.Fps = None,
    mirrored: options.Mirrored = False,
) -> None:
    """Write a file of any layout as a kinact recording."""
    from kinact_core.protocol.errors import BadRecording, BadRequest
    from kinact_core.recordings import converting

    layout = options.layout_of(layout, mirrored)
    failed = False
    for file, new_file in converting.new_names(source, out, printing.complain).items():
        try:
            warnings = converting.convert(file, new_file, layout, fps, with_labels=source.is_dir())
        except (BadRecording, BadRequest) as error:
            if not source.is_dir():
                raise
            printing.complain(error)
            failed = True
        else:
            printing.say(f"Wrote {new_file}")
            for warning in warnings:
                printing.complain(f"{file}: {warning}")
    if source.is_dir():
        converting.convert_people(source, out)
    raise Exit(int(failed))


@cache
def local_engine(model: str | None) -> Engine:
    """On the CPU: one recording is one body at a time, which a GPU does not speed up."""
    from kinact_models.backends.cpu.engine import CpuEngine
    from kinact_models.store.model_file import find_model, load_model

    return CpuEngine(load_model(find_model(model)))


def _recordings(paths: list[Path]) -> list[Path]:
    from kinact_core.recordings.folders import recordings_in

    files = []
    for path in paths:
        files += recordings_in(path, printing.complain) if path.is_dir() else [path]
    return files


def _for_each(
    files: list[Path],
    job: Callable[[Path], Any],
    as_text: Callable[[Any], str] | None,
    on_result: Callable[[Path, Any], None] = lambda file, result: None,
) -> bool:
    """A bad file is reported, and the others go on. Returns whether there was one."""
    from kinact_core.protocol.errors import BadRecording, TooLarge

    failed = False
    for file, outcome in zip(files, results_in_order(job, files), strict=True):
        try:
            result = outcome()
        except (BadRecording, TooLarge) as error:
            printing.complain(f"{file}: {error}")
            failed = True
        else:
            on_result(file, result)
            if as_text:
                printing.say(f"{file}: {as_text(result)}")
            else:
                printing.say_json({"file": str(file), **result})
            for warning in result.get("warnings", ()):
                printing.complain(f"{file}: {warning}")
    return failed
