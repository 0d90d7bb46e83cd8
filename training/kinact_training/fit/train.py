"""From a data folder to a model file: what `kinact train` and `kinact.train` both do."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kinact_core.progress import ShowProgress, no_progress
from kinact_core.protocol.errors import BadRecording, BadRequest
from kinact_core.protocol.scorecard import Scorecard
from kinact_models.backends.devices import Device, choose_device
from kinact_models.backends.trial import Trial
from kinact_models.store import model_file
from kinact_models.store.config import ModelConfig
from kinact_training.data.checks import check_actions
from kinact_training.data.folder import reading_warnings
from kinact_training.data.segments import Segment, by_action
from kinact_training.fit import output
from kinact_training.recipe import Recipe, load_recipe

if TYPE_CHECKING:
    from kinact_training.fit.training_run import TrainingRun


class Start(NamedTuple):
    """What is known once the data has been read, before the first update."""

    takes: dict[str, list[Segment]]  # by action
    config: ModelConfig
    device: Device
    first_model: str | None  # the name of the model that it starts from
    updates: int
    updates_done: int  # by an interrupted run that this one goes on with
    warnings: tuple[str, ...]


class Trained(NamedTuple):
    labels: tuple[str, ...]
    verdict: str  # empty if the recipe sets no takes aside
    scorecard: Scorecard | None  # the verdict's figures
    warnings: tuple[str, ...]
    wrote_model: bool  # under `torchrun`, only the first process does
    backup: Path | None  # of the model that was in `out` before


def train(
    data: Path,
    out: Path,
    *,
    init: str | None = None,
    add_to: str | None = None,
    mirror: bool = False,
    caution: float | None = None,
    recipe: str | None = None,
    device: str = "auto",
    layout: str | None = None,
    fps: float | None = None,
    skip_unlabelled: bool = False,
    seed: int = 0,
    force: bool = False,
    progress: ShowProgress = no_progress,
    on_start: Callable[[Start], object] | None = None,
    on_update: Callable[[int, int], object] | None = None,
) -> Trained:
    """Train a model and write it to `out`. It prints nothing.

    A model that is there already is kept as a backup. Only with `force` does a weak one replace it.

    `on_update` gets the number of updates done, and of all. Under `torchrun`, only the first
    process calls it and `on_start`.
    """
    _check_options(out, seed)
    settings = load_recipe(recipe).with_options(mirror=mirror, caution=caution, add_to=add_to)
    if device != "auto":
        choose_device(device)  # a wrong one is refused now, and not after minutes of reading
    with output.reserved(out):
        of_videos: list[str] = []
        try:
            examples = settings.examples(
                data, "train", layout, fps, skip_unlabelled, of_videos.append
            )
            segments = settings.segments(progress(examples, "Reading", len(examples)))
            check_actions(segments)
        except BadRecording as error:  # a video that was passed over may be its cause
            raise BadRecording("\n".join([str(error), *of_videos])) from None

        # These load torch, which takes seconds. A fault in the data should not wait for that.
        from kinact_training.fit import processes
        from kinact_training.fit.training_run import TrainingRun

        chosen = _choose_device(device, segments, settings, init)
        warnings = (*of_videos, *reading_warnings(examples), *_warnings(chosen, segments, out))
        with processes.joined(chosen.name) as own_device:
            run = TrainingRun(
                segments, settings, out, init=init, device=own_device, seed=seed, force=force
            )
            if init or settings.init:  # nobody expects the actions of a model that they never named
                warnings += tuple(_dropped_actions(run))
            is_first = processes.is_first()
            if is_first and on_start:
                start = Start(
                    takes=by_action(segments),
                    config=run.config,
                    device=chosen,
                    first_model=run.first_model.name if run.first_model else None,
                    updates=run.updates,
                    updates_done=run.updates_done,
                    warnings=warnings,
                )
                on_start(start)

            title = f"Training on {chosen.name}"
            if processes.count() > 1:
                title += f", in {processes.count()} processes"
            show = progress if is_first else no_progress
            with closing(run.run()) as losses:  # so that its threads end even if a callback raises
                for _ in show(losses, title, run.updates, run.updates_done):
                    if is_first and on_update:
                        on_update(run.updates_done, run.updates)
    return Trained(
        run.config.labels,
        run.verdict,
        run.scorecard,
        warnings,
        wrote_model=is_first,
        backup=run.backup,
    )


def _check_options(out: Path, seed: int) -> None:
    if out.suffix != model_file.SUFFIX or out.is_dir():
        raise BadRequest(f"out: expected a file NAME{model_file.SUFFIX}, got {str(out)!r}")
    if not 0 <= seed <= 2**32:
        raise BadRequest(f"seed: expected a whole number from 0 to {2**32}, got {seed}")


def _choose_device(
    wanted: str, segments: list[Segment], recipe: Recipe, init: str | None
) -> Device:
    from kinact_models.backends.cuda.training_trial import try_training
    from kinact_training.fit import planning, processes
    from kinact_training.fit.first_weights import new_network

    if recipe.add_to and wanted == "auto":
        return choose_device("cpu")  # only a small head is trained, which a GPU does not speed up
    if processes.is_launched() or processes.together():
        return choose_device(wanted)  # with no trial, which each process could decide differently
    first_model = planning.choose_first_model(segments, init, recipe)
    config = planning.choose_config(segments, recipe, first_model)

    def try_gpu(gpu: str) -> Trial:
        model = new_network(config, first_model, seed=0).to_model("")
        schedule = recipe.schedule
        return try_training(model, gpu, steps=schedule.steps, streams=schedule.streams)

    return choose_device(wanted, try_gpu)


def _dropped_actions(run: "TrainingRun") -> Iterator[str]:
    if run.first_model and run.dropped_actions:
        name = run.first_model.name
        yield (
            f"the new model starts from {name!r}, but will not know these of its actions: "
            f"{', '.join(run.dropped_actions)}. To add actions to {name!r}, use --add-to"
        )


def _warnings(device: Device, segments: list[Segment], out: Path) -> Iterator[str]:
    if device.note and device.name == "cpu":
        yield device.note
    crowded = sorted({segment.file for segment in segments if segment.crowded})
    if crowded:
        yield (
            f"several people move in {len(crowded)} of the files, such as {crowded[0]}, and "
            "whoever moves most was taken; a labels file with a `body` column says who is meant"
        )
    if out.stem in model_file.model_files():
        yield f"{out.stem!r} is a shipped model's name: `serve --models` will need another"
