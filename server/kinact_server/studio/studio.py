"""The studio's state: its folder, and what is being recorded, trained and tried."""

import asyncio
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.scorecard import ActionResult
from kinact_models.store.model_file import DEFAULT_MODEL
from kinact_server.runtime.service import Service
from kinact_server.studio.data.folder import DataFolder
from kinact_server.studio.data.listing import fingerprints, list_folder
from kinact_server.studio.data.models import ModelHistory
from kinact_server.studio.data.proposing import Take, choose_examples
from kinact_server.studio.data.trash import Trash
from kinact_server.studio.job import Job
from kinact_server.studio.live.recording import LiveRecording, RecordingRequest
from kinact_server.studio.live.trial import TRIAL_STREAM, Trial


class TrainingOptions(BaseModel):
    mirror: bool = False
    caution: float | None = Field(None, ge=0, le=1)
    with_exercises: bool = False


class Studio:
    """There is one recording, one job and one trial at a time, which every tab sees."""

    def __init__(
        self,
        folder: DataFolder,
        service: Service,
        *,
        recipe: str | None,
        url: str,
        token: str | None,
    ) -> None:
        self.folder = folder
        self.trash = Trash(folder)
        self.models = ModelHistory(folder)
        self.recording: LiveRecording | None = None  # the latest, which may be over
        self.job: Job | None = None
        self.trial: Trial | None = None
        self._service = service
        self._recipe = recipe
        self._url = url
        self._token = token

    def status(self) -> dict[str, Any]:
        job = dict(self.job.status) if self.job else None
        if job and "error" in job:
            job["error"] = self.folder.without_root(job["error"])
        return {
            "recording": self.recording.status() if self.recording else None,
            "job": job,
            "trial_source": self.trial.source if self.trial else None,
        }

    def contents(self) -> dict[str, Any]:
        """It reads the disk, so it belongs in a thread."""
        entries = list_folder(self.folder)
        return {
            "folder": self.folder.root.as_posix(),
            "recordings": entries,
            "trash": self.trash.contents(),
            "models": self.models.describe(fingerprints(entries)),
        }

    async def marked_examples(self, near: str = "") -> list[Take]:
        return await asyncio.to_thread(
            lambda: choose_examples(self.folder, list_folder(self.folder), near)
        )

    def finished_recording(self, name: str) -> Path:
        """Its path, unless it is still being written."""
        if self.recording and _is_running(self.recording) and self.recording.name == name:
            raise BadRequest(f"{name} is still being recorded")
        return self.folder.path_of(name)

    def record(self, request: RecordingRequest) -> None:
        if _is_running(self.recording):
            raise BadRequest("a recording is going on already; stop it first")
        self.recording = LiveRecording(request, self._service.hub, self.folder)

    async def train(self, options: TrainingOptions) -> None:
        """A weak model is kept, but does not take the place of one that is in use."""
        files = fingerprints(await asyncio.to_thread(list_folder, self.folder))
        self._check_free()
        self.models.keep_outsider()
        out = self.models.new_path()

        def finish(result: dict[str, Any]) -> int:
            result["warnings"] = list(map(self.folder.without_root, result["warnings"]))
            self.models.write_notes(out, result | {"options": options.model_dump(), "files": files})
            if not (result["weak"] and self.models.in_use.exists()):
                self.models.use(out)
            return int(out.stem)

        arguments = {
            "data": str(self.folder.root),
            "out": str(out),
            "recipe": self._recipe,
            "mirror": options.mirror,
            "caution": options.caution,
            "add_to": DEFAULT_MODEL if options.with_exercises else None,
        }
        self.job = Job("train", arguments, finish)

    def compare(self, numbers: list[int]) -> None:
        self._check_free()
        models = [str(self.models.path_of(number)) for number in numbers]

        def finish(results: list[list[ActionResult]]) -> list[dict[str, Any]]:
            pairs = zip(numbers, results, strict=True)
            return [{"number": number, "actions": actions} for number, actions in pairs]

        self.job = Job("compare", {"data": str(self.folder.root), "models": models}, finish)

    async def try_on(self, source: str) -> None:
        if source == TRIAL_STREAM:
            raise BadRequest(f"stream: {TRIAL_STREAM!r} is the studio's own")
        while self.trial and self.trial.source != source and _is_running(self.trial):
            await stop(self.trial)
        if not _is_running(self.trial):
            self.trial = Trial(source, self._service, self._url, self._token)

    async def close(self) -> None:
        for activity in self.recording, self.job, self.trial:
            await stop(activity)

    def _check_free(self) -> None:
        if _is_running(self.job):
            raise BadRequest("a training or a comparison is going on already")
        if _is_running(self.recording):
            raise BadRequest("a recording is going on; stop it first")


def _is_running(activity: LiveRecording | Job | Trial | None) -> bool:
    return activity is not None and not activity.task.done()


async def stop(activity: LiveRecording | Job | Trial | None) -> None:
    if activity:
        activity.task.cancel()
        await asyncio.wait([activity.task])
