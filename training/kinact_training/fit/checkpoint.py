"""A model file that also holds what an interrupted run needs to go on."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open

from kinact_core.protocol.errors import BadModel
from kinact_core.protocol.scorecard import Scorecard
from kinact_models.store import model_file
from kinact_training.data.segments import Segment
from kinact_training.fit import processes
from kinact_training.fit.trainer import Trainer


class _Saved(NamedTuple):
    model: model_file.Model
    optimiser_state: dict[str, torch.Tensor]
    updates: int
    verdict: str
    scorecard: Scorecard | None


class Checkpoint:
    """It resumes only the same run: the same segments, settings and first weights."""

    def __init__(
        self, path: Path, trainer: Trainer, segments: Iterable[Segment], settings: str
    ) -> None:
        self.path = path
        self.verdict = ""
        self.scorecard: Scorecard | None = None
        self._trainer = trainer
        self._run = _digest(settings, segments, first=trainer.network.to_model(""))

    def save(self) -> None:
        if not processes.is_first():
            return
        model = self._trainer.network.to_model(self.path.stem)
        optimiser_state = {
            model_file.EXTRA + key: tensor.cpu().numpy()
            for key, tensor in self._trainer.optimiser.state_dict().items()
        }
        model_file.save_model(
            replace(model, weights=model.weights | optimiser_state),
            self.path,
            run=self._run,
            updates=str(self._trainer.updates),
            verdict=self.verdict,
            scorecard=json.dumps(self.scorecard),
        )

    def resume(self) -> bool:
        """Bring the trainer to where this run was saved. Returns False if it never was."""
        # Other machines may not see the file, so the first process tells them what it holds.
        saved = processes.from_first(self._read() if processes.is_first() else None)
        if saved is None:
            return False
        self._trainer.network.load(saved.model)  # with its thresholds, once chosen
        self._trainer.optimiser.load_state_dict(saved.optimiser_state)
        self._trainer.updates = saved.updates
        self.verdict = saved.verdict
        self.scorecard = saved.scorecard
        return True

    def _read(self) -> _Saved | None:
        try:
            model = model_file.load_model(self.path)
        except BadModel:
            return None
        with safe_open(self.path, "pt") as file:
            notes = file.metadata()
            if notes.get("run") != self._run:
                return None
            keys = self._trainer.optimiser.state_dict()
            optimiser_state = {key: file.get_tensor(model_file.EXTRA + key) for key in keys}
        scorecard = json.loads(notes.get("scorecard", "null"))
        return _Saved(model, optimiser_state, int(notes["updates"]), notes["verdict"], scorecard)


def _digest(settings: str, segments: Iterable[Segment], first: model_file.Model) -> str:
    digest = hashlib.sha256(settings.encode())
    for segment in segments:
        digest.update(repr((segment.label, segment.person)).encode())
        digest.update(segment.poses.tobytes())
    for weights in first.weights.values():
        digest.update(weights.tobytes())
    return digest.hexdigest()
