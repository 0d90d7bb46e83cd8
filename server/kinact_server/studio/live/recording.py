"""Recording a live stream into the folder, with the recorder and prompts of `kinact record`."""

import asyncio
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from kinact_core.protocol.errors import KinactError
from kinact_core.protocol.messages import IDLE
from kinact_core.recorder.prompter import Prompter
from kinact_core.recorder.recorder import Recorder
from kinact_server.streams.hub import Hub
from kinact_server.studio.data.folder import DataFolder, file_stem
from kinact_server.studio.data.labels import ActionName, Name, name_person
from kinact_server.studio.data.trash import Trash
from kinact_server.studio.live.frames import frames_of_run

_LONGEST_REPETITION_SECONDS = 20.0
_MAX_REPETITIONS = 100
_MAX_SECONDS = 3600.0  # so that a forgotten recording does not fill the disk


class RecordingRequest(BaseModel):
    stream: str
    kind: Literal["action", "idle", "unlabelled"]
    label: ActionName | None = None  # of an action, which is prompted for
    repetitions: int = Field(5, ge=1, le=_MAX_REPETITIONS)
    seconds: float = Field(_MAX_SECONDS, gt=0, le=_MAX_SECONDS)
    person: Name | None = None

    @model_validator(mode="after")
    def _only_an_action_has_a_label(self) -> Self:
        if (self.kind == "action") != (self.label is not None):
            raise ValueError("an action needs a label, and nothing else has one")
        return self

    @property
    def file_name(self) -> str:
        if self.label:
            return f"{file_stem(self.label)}.jsonl"
        return f"{IDLE}/other.jsonl" if self.kind == "idle" else "recording.jsonl"


class LiveRecording:
    """It starts when it is made, and goes on whatever becomes of the page."""

    def __init__(self, request: RecordingRequest, hub: Hub, folder: DataFolder) -> None:
        hub.live_run(request.stream)
        self._request = request
        self._folder = folder
        self._recorder = Recorder(folder.new_path(request.file_name))
        self._prompter = None
        if request.label:
            self._prompter = Prompter(
                label=request.label,
                repetitions=request.repetitions,
                longest_seconds=_LONGEST_REPETITION_SECONDS,
                say=lambda text: None,  # the page asks for `status`
            )
        self.name = folder.name_of(self._recorder.path)
        self._error: str | None = None
        self.task = asyncio.create_task(self._record(hub))

    def status(self) -> dict[str, Any]:
        prompter = self._prompter
        return {
            "request": self._request,
            "name": self.name,
            "running": not self.task.done(),
            "seconds": self._recorder.seconds,
            "takes": len(prompter.spans) if prompter else 0,
            "cue": prompter.cue if prompter else None,
            "prompt": prompter.last_prompt.strip() if prompter else "",
            "error": self._error,
        }

    async def _record(self, hub: Hub) -> None:
        request = self._request
        try:
            if request.person:
                name_person(self._folder.root, self.name, request.person)
            try:
                frames = frames_of_run(hub, request.stream)
                await self._recorder.run(frames, self._prompter, request.seconds)
            finally:
                self._discard_if_it_has_no_take()
        except (KinactError, OSError) as error:
            self._error = self._folder.without_root(str(error))
        else:
            if self._prompter and len(self._prompter.spans) < request.repetitions:
                self._error = f"the stream {request.stream!r} ended"

    def _discard_if_it_has_no_take(self) -> None:
        """It would teach that whatever was tried in it is no action."""
        if self._prompter and not self._prompter.spans and self._recorder.path.exists():
            Trash(self._folder).put(self._recorder.path)
