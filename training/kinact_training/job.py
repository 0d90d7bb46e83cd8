"""Training or comparing models for the studio, which runs this module as a child process.

    python -m kinact_training.job train '{"data": "my_data", "out": "mine.safetensors"}'

Each line that it prints is a JSON object: `{"step": "Reading", "done": 3, "total": 12}` as it goes,
and `{"result": ...}` or `{"error": "..."}` at the end. If the studio dies, printing ends it too.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from kinact_core.protocol.errors import KinactError
from kinact_core.protocol.scorecard import ActionResult
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.store.model_file import load_model
from kinact_training.data.folder import read_data_folder
from kinact_training.evaluation.outcomes import by_label, judge_all
from kinact_training.evaluation.verdict import action_results, is_weak
from kinact_training.fit.train import train

T = TypeVar("T")
_NICENESS = 19  # live streams come first


def _train(data: str, out: str, **options: Any) -> dict[str, Any]:
    trained = train(Path(data), Path(out), skip_unlabelled=True, progress=_progress, **options)
    return {
        "verdict": trained.verdict,
        "weak": is_weak(trained.verdict),
        "scorecard": trained.scorecard,
        "warnings": trained.warnings,
    }


def _compare(data: str, models: list[str]) -> list[list[ActionResult]]:
    """Each model on all labelled takes."""
    examples = read_data_folder(Path(data), skip_unlabelled=True)
    results = []
    for number, path in enumerate(models, 1):
        engine = CpuEngine(load_model(Path(path)))
        step = f"Trying model {number} of {len(models)}"
        outcomes = judge_all(engine, _progress(examples, step, len(examples)))
        results.append(action_results(by_label(outcomes, engine.model.config.labels[1:])))
    return results


def _progress(items: Iterable[T], what: str, total: int, done: int = 0) -> Iterator[T]:
    _say(step=what, done=done, total=total)
    for count, item in enumerate(items, done + 1):
        yield item
        _say(step=what, done=count, total=total)


def _say(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


def _main(kind: str, arguments: str) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    jobs: dict[str, Callable[..., Any]] = {"train": _train, "compare": _compare}
    try:
        _say(result=jobs[kind](**json.loads(arguments)))
    except (KinactError, OSError) as error:
        _say(error=str(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])
