"""From a data folder and a model's name to its measures: what `kinact evaluate` does."""

from pathlib import Path
from typing import Any

from kinact_core.files import write_whole
from kinact_core.protocol.errors import BadRequest
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.store.model_file import find_model, load_model
from kinact_training.data.folder import reading_warnings
from kinact_training.evaluation.outcomes import judge_all, summarise
from kinact_training.evaluation.report import render
from kinact_training.evaluation.trust import trust_auroc
from kinact_training.recipe import load_recipe


def evaluate_model(
    data: Path,
    *,
    model: str | None = None,
    recipe: str | None = None,
    report: Path | None = None,
    trust: bool = False,
    layout: str | None = None,
    fps: float | None = None,
) -> dict[str, Any]:
    """The measures by name, on all of a data folder or on the test people of a recipe's sets."""
    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise BadRequest(f"report: expected a file NAME.html, got {str(report)!r}")
    engine = CpuEngine(load_model(find_model(model)))  # one body at a time gains nothing on a GPU
    of_videos: list[str] = []
    examples = load_recipe(recipe).examples(data, "test", layout, fps, on_warning=of_videos.append)
    for_report = report is not None
    outcomes = judge_all(engine, examples, cut_out=for_report, keep_readings=for_report)
    measures = {"model": engine.model.name, **summarise(outcomes)}
    measures["warnings"] = [*of_videos, *reading_warnings(examples)]
    if trust:
        measures["trust_auroc"] = trust_auroc(engine, examples)
    if report:
        page = render(engine.model, data.resolve().name, outcomes)
        write_whole(report.resolve(), page.encode(errors="replace"))
    return measures
