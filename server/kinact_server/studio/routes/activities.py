"""The routes that record, train, try and correct. Most reply with the studio's status."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel

from kinact_core.protocol.errors import BadRequest
from kinact_server.api.routes.shared import CurrentService
from kinact_server.studio.data.labels import Name, name_person
from kinact_server.studio.live import corrections
from kinact_server.studio.live.recording import RecordingRequest
from kinact_server.studio.routes import CurrentStudio
from kinact_server.studio.studio import TrainingOptions, stop

_MAX_COMPARED_MODELS = 6

router = APIRouter(prefix="/studio/api", include_in_schema=False)
Status = dict[str, Any]


@router.get("/status")
async def status(studio: CurrentStudio) -> Status:
    return studio.status()


@router.post("/recording")
async def record(studio: CurrentStudio, request: RecordingRequest) -> Status:
    studio.record(request)
    return studio.status()


@router.post("/recording/stop")
async def stop_recording(studio: CurrentStudio) -> Status:
    await stop(studio.recording)
    return studio.status()


@router.post("/training")
async def train(studio: CurrentStudio, options: TrainingOptions) -> Status:
    await studio.train(options)
    return studio.status()


@router.post("/comparison")
async def compare(
    studio: CurrentStudio,
    numbers: Annotated[list[int], Body(min_length=1, max_length=_MAX_COMPARED_MODELS)],
) -> Status:
    studio.compare(numbers)
    return studio.status()


@router.post("/job/cancel")
async def cancel_job(studio: CurrentStudio) -> Status:
    await stop(studio.job)
    return studio.status()


@router.post("/models/{number}/use")
async def use_model(studio: CurrentStudio, number: int) -> Status:
    studio.models.use(studio.models.path_of(number))
    return studio.status()


@router.post("/trial")
async def try_on(studio: CurrentStudio, stream: str) -> Status:
    await studio.try_on(stream)
    return studio.status()


class CorrectionRequest(BaseModel):
    label: Name  # what it really was, which may be "idle"
    event: int | None = None  # the id of the wrong event; None for an action that was missed
    person: Name | None = None


@router.post("/corrections")
async def correct(
    studio: CurrentStudio, service: CurrentService, request: CorrectionRequest
) -> dict[str, Any]:
    """The reply has the new recording's name, and its span unless that is left to the person."""
    if studio.trial is None:
        raise BadRequest("no stream is being tried")
    frames, events = list(studio.trial.frames), list(studio.trial.events)
    if request.event is None:
        examples = await studio.marked_examples()
        correction = await service.uploads.in_worker(
            corrections.of_missed_action, frames, events, request.label, examples
        )
    else:
        correction = corrections.of_wrong_event(frames, events, request.event, request.label)
    name = correction.save(studio.folder)
    if request.person:
        name_person(studio.folder.root, name, request.person)
    return {"name": name, "span": correction.span and correction.span._asdict()}
