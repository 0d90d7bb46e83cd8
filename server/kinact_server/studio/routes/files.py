"""The routes about the folder: its recordings, their labels, and the trash.

Each change runs on the event loop without an `await`, so that no two of them can interleave.
"""

import asyncio
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from kinact_core.files import whole_file
from kinact_core.protocol.errors import BadRecording, BadRequest
from kinact_core.recordings.folders import person_of, read_people
from kinact_server.api.routes.recordings import UploadFolder
from kinact_server.api.routes.shared import CurrentService
from kinact_server.jobs.uploads import unless_client_leaves
from kinact_server.runtime.service import Service
from kinact_server.studio.data import proposing, tracks
from kinact_server.studio.data.folder import with_kept_skeletons, writing_to
from kinact_server.studio.data.labels import (
    Edit,
    Row,
    apply_edit,
    labels_file_of,
    name_person,
    read_rows,
)
from kinact_server.studio.data.listing import action_rows
from kinact_server.studio.data.trash import Deleted
from kinact_server.studio.routes import CurrentStudio

T = TypeVar("T")

router = APIRouter(prefix="/studio/api", include_in_schema=False)


@router.get("/folder")
def folder_contents(studio: CurrentStudio, unless: str = "") -> Response:
    """Everything in it. If its `revision` is still `unless`, that alone."""
    contents = studio.contents()
    revision = hashlib.sha256(to_json(contents)).hexdigest()
    reply = {"revision": revision} | ({} if revision == unless else contents)
    return Response(to_json(reply), media_type="application/json")


@router.get("/playback")
async def playback(studio: CurrentStudio, service: CurrentService, name: str) -> Response:
    content = await service.uploads.in_worker(tracks.playback, studio.folder.path_of(name))
    return Response(content, media_type="application/octet-stream")


@router.post("/labels")
async def edit_labels(
    studio: CurrentStudio, name: str, edit: Edit, folder: str | None = None
) -> list[Row]:
    """`folder` is where the edit was made. Another studio may have taken the port since."""
    if folder not in (None, studio.folder.root.as_posix()):
        raise BadRequest(f"this studio does not have the folder {folder}")
    return action_rows(apply_edit(studio.finished_recording(name), edit))


@router.get("/proposals")
async def proposals(
    studio: CurrentStudio, service: CurrentService, name: str, model: str | None = None
) -> list[dict[str, Any]]:
    """From a model's events, or else from the spans that are marked anywhere in the folder."""
    path = studio.folder.path_of(name)
    marked = [row.span for row in read_rows(labels_file_of(path))]
    if model:
        chosen = service.registry.model(model)
        found = await service.uploads.in_worker(
            proposing.from_model, path, chosen.key, marked, model=chosen
        )
    else:
        examples = await studio.marked_examples(near=name)
        found = await service.uploads.in_worker(proposing.from_examples, path, examples, marked)
    return [span._asdict() | {"distance": distance} for span, distance in found]


@router.post("/files")
async def add_recording(
    request: Request,
    studio: CurrentStudio,
    service: CurrentService,
    upload: UploadFolder,
    name: str,
) -> dict[str, str]:
    """It overwrites nothing, and takes nothing that cannot be read. The reply has its new name."""
    staged = upload / "recording" / studio.folder.new_path(name).name
    with writing_to(staged):
        await service.uploads.store_body(request, staged)
    await unless_client_leaves(request, service.uploads.in_worker(tracks.check, staged))
    path = studio.folder.new_path(name)
    for source, copy in with_kept_skeletons(staged, path).items():
        await asyncio.to_thread(_copy_whole, source, copy)
    return {"name": studio.folder.name_of(path)}


@router.post("/files/labels")
async def add_labels_file(
    request: Request,
    studio: CurrentStudio,
    service: CurrentService,
    upload: UploadFolder,
    name: str,
) -> list[Row]:
    """Its rows join those of the recording `name`."""
    rows = await _read_upload(request, service, upload, read_rows)
    return await edit_labels(studio, name, Edit.model_construct(add=rows))


@router.post("/files/people")
async def add_person(
    request: Request,
    studio: CurrentStudio,
    service: CurrentService,
    upload: UploadFolder,
    name: str,
    dropped_as: str,
) -> dict[str, str | None]:
    """The body is a `people.csv`, in which the recording `name` is called `dropped_as`."""
    people = await _read_upload(request, service, upload, read_people)
    path = studio.folder.path_of(name)
    if person := person_of(Path(dropped_as), people):
        name_person(studio.folder.root, studio.folder.name_of(path), person)
    return {"person": person}


@router.post("/files/delete")
async def delete_recording(studio: CurrentStudio, name: str) -> Deleted:
    return studio.trash.put(studio.finished_recording(name))


@router.post("/trash/{number}/restore")
async def restore_recording(studio: CurrentStudio, number: int) -> dict[str, str]:
    return {"name": studio.trash.restore(number)}


async def _read_upload(
    request: Request, service: Service, upload: Path, read: Callable[[Path], T]
) -> T:
    staged = upload / "table"
    await service.uploads.store_body(request, staged)
    try:
        return await asyncio.to_thread(read, staged)
    except BadRecording as error:
        raise BadRecording(str(error).removeprefix(f"{staged}: ")) from None


def _copy_whole(source: Path, path: Path) -> None:
    with source.open("rb") as original, whole_file(path, overwrite=False) as copy:
        shutil.copyfileobj(original, copy)
