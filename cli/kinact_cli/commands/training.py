"""Commands that make and judge models."""

from __future__ import annotations

import statistics
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kinact_cli import options
from kinact_cli.printing import complain, say, say_json

if TYPE_CHECKING:
    from kinact_training.fit.train import Start

Data = Annotated[Path, Argument(help="A data folder, or the recipe's data sets.")]
RecipeName = Annotated[str | None, Option("--recipe", help="A shipped recipe, or a TOML file.")]


def train(
    data: Data,
    out: Annotated[Path, Option(help="The model file to write, NAME.safetensors.")],
    init: Annotated[
        str | None,
        Option(
            help="A model to start from, or none. Default: a shipped one with half of the labels."
        ),
    ] = None,
    add_to: Annotated[
        str | None, Option(help="A model that keeps its own actions, and gets these too.")
    ] = None,
    caution: Annotated[
        float | None,
        Option(min=0, max=1, help="0 misses least, and 1 gives fewest false events. Default: 0.5."),
    ] = None,
    mirror: Annotated[
        bool, Option("--mirror", help="Every action may be done with either side of the body.")
    ] = False,
    recipe: RecipeName = None,
    device: options.Device = "auto",
    layout: options.Layout = None,
    fps: options.Fps = None,
    skip_unlabelled: Annotated[
        bool, Option("--skip-unlabelled", help="Leave out recordings that have no labels yet.")
    ] = False,
    mirrored: options.Mirrored = False,
    seed: Annotated[int, Option(min=0, max=2**32, help="The same seed gives the same model.")] = 0,
    force: Annotated[
        bool, Option("--force", help="Replace an existing model even with a weak one.")
    ] = False,
) -> None:
    """Train a model that can be served. After an interruption, the same command goes on."""
    from kinact_cli.progress import progress
    from kinact_training.fit.train import train as train_model

    trained = train_model(
        data,
        out,
        init=init,
        add_to=add_to,
        mirror=mirror,
        caution=caution,
        recipe=recipe,
        device=device,
        layout=options.layout_of(layout, mirrored),
        fps=fps,
        skip_unlabelled=skip_unlabelled,
        seed=seed,
        force=force,
        progress=progress,
        on_start=_print_start,
    )
    if trained.wrote_model:
        say(f"Wrote {out}")
        if trained.backup:
            say(f"The model that it replaces is in {trained.backup}, which is not served.")
        if trained.verdict:
            say(f"\n{trained.verdict}")


def _print_start(start: Start) -> None:
    width = max(len(label) for label in start.takes)
    for label, takes in start.takes.items():
        seconds = statistics.median_high(take.seconds for take in takes)
        line = f"{label:<{width}} {len(takes):>4} takes of about {seconds:.1f} s"
        say(f"{line}, a held pose" if takes[0].held else line)
    for warning in start.warnings:
        complain(warning)
    if start.device.note and start.device.name != "cpu":  # on the CPU, it is among the warnings
        say(f"Device: {start.device.name} ({start.device.note}).")

    if start.updates_done:
        beginning = f"Resuming after {start.updates_done} of {start.updates} updates."
    else:
        beginning = f"Starting from {start.first_model or 'scratch'}."
    joints = len(start.config.network.joints)
    say(f"It watches {joints} joints, {start.config.rate_hz:g} times a second. {beginning}")


def evaluate(
    data: Data,
    model: options.Model = None,
    recipe: RecipeName = None,
    report: Annotated[Path | None, Option(help="Also write a report, NAME.html.")] = None,
    trust: Annotated[bool, Option("--trust", help="Also measure the trust AUROC.")] = False,
    layout: options.Layout = None,
    fps: options.Fps = None,
    mirrored: options.Mirrored = False,
    json: options.Json = False,
) -> None:
    """Measure a model on labelled data. With --recipe, on that recipe's test people."""
    from kinact_training.evaluation.evaluate import evaluate_model

    measures = evaluate_model(
        data,
        model=model,
        recipe=recipe,
        report=report,
        trust=trust,
        layout=options.layout_of(layout, mirrored),
        fps=fps,
    )
    if json:
        say_json(measures)
        return
    for warning in measures.pop("warnings"):
        complain(warning)
    for name, value in (measures | {"report": report}).items():
        if text := _as_text(value):
            say(f"{name:<24} {text}")


def _as_text(value: object) -> str:
    """Empty for a measure that the data could not give."""
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list):
        return ", ".join(value)
    return str(value) if value else ""
