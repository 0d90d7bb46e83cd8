"""Commands that make and judge models."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kinact_cli import options
from kinact_cli.files import local_engine
from kinact_cli.printing import complain, say

if TYPE_CHECKING:
    from kinact_models.network import Network

_CHECKPOINT_UPDATES = 200

Data = Annotated[Path, Argument(help="A data folder, or the recipe's data sets.")]
RecipeName = Annotated[str | None, Option("--recipe", help="A shipped recipe, or a TOML file.")]


def train(
    data: Data,
    out: Annotated[Path, Option(help="The model file to write, NAME.safetensors.")],
    init: Annotated[str | None, Option(help="Start from this model's name or file.")] = None,
    recipe: RecipeName = None,
    device: options.Device = "auto",
    layout: options.Layout = None,
    fps: options.Fps = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Train a model that can be served."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn, track

    from kinact_core.errors import BadRequest
    from kinact_models import store
    from kinact_models.devices import choose_device
    from kinact_training import trainer
    from kinact_training.recipe import load_recipe
    from kinact_training.segments import cut_segments

    if out.suffix != store.SUFFIX or out.is_dir():
        raise BadRequest(f"out: expected a file NAME{store.SUFFIX}, got {str(out)!r}")
    plan, chosen = load_recipe(recipe), choose_device(device)
    start = store.load_model(store.find_model(init)) if init else None
    if chosen.note:
        complain(chosen.note)
    console = Console(stderr=True)
    segments = cut_segments(
        track(plan.examples(data, "train", layout, fps), "Reading ", console=console)
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    checkpoint = out.with_suffix(".checkpoint")  # `out` may be a good model that is being served

    columns = *Progress.get_default_columns(), TextColumn("loss {task.fields[loss]:.3f}")
    with Progress(*columns, console=console) as progress:
        task = progress.add_task(f"Training on {chosen.name}", total=plan.schedule.updates, loss=0)

        def report(updates: int, loss: float, network: Network) -> None:
            progress.update(task, completed=updates, loss=loss)
            if updates % _CHECKPOINT_UPDATES == 1:  # the first also proves that we can write there
                store.save_model(network.to_model(out.stem), checkpoint)

        network = trainer.train(
            segments, plan, init=start, device=chosen.name, seed=seed, report=report
        )
    store.save_model(network.to_model(out.stem), out)
    checkpoint.unlink()
    say(f"Wrote {out}, with the labels {', '.join(network.config.labels)}")


def evaluate(
    data: Data,
    model: options.Model = None,
    recipe: RecipeName = None,
    trust: Annotated[bool, Option("--trust", help="Also measure the trust AUROC.")] = False,
    layout: options.Layout = None,
    fps: options.Fps = None,
    json: options.Json = False,
) -> None:
    """Measure a model on labelled data. With --recipe, on that recipe's test people."""
    from kinact_core.messages import encode
    from kinact_training import evaluation
    from kinact_training.recipe import load_recipe

    engine = local_engine(model)
    result = evaluation.evaluate(
        engine, load_recipe(recipe).examples(data, "test", layout, fps), trust
    )
    if json:
        say(encode(result))
        return
    for name, value in result.items():
        if isinstance(value, float):
            say(f"{name:<24} {value:.3f}")
        elif value:
            say(f"{name:<24} {', '.join(value) if isinstance(value, list) else value}")
