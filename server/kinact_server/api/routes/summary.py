"""The REST route that turns a workout's events into a page."""

import asyncio

from fastapi import APIRouter, Request
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from starlette.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from kinact_core.protocol.errors import BadRequest, Stalled, TooLarge, describe
from kinact_core.reports.summary import Workout, render
from kinact_server.api.routes.shared import ERROR_RESPONSES
from kinact_server.runtime.settings import MEBIBYTE

_MAX_BYTES = 2 * MEBIBYTE
_MAX_SECONDS = 30
_BODY = {
    "required": True,
    "description": "`title`, ended `events`, and perhaps `plan` and `notes`.",
    "content": {"application/json": {"schema": {"type": "object"}}},
}

router = APIRouter(responses=ERROR_RESPONSES)


@with_config(ConfigDict(allow_inf_nan=False))
class _FiniteWorkout(Workout):
    pass


class SummaryPage(TypedDict):
    html: str


_validate = TypeAdapter(_FiniteWorkout).validate_json


@router.post("/v1/summary", openapi_extra={"requestBody": _BODY})
async def summary(request: Request) -> SummaryPage:
    """The page that `kinact detect --report` writes. The server keeps nothing of it."""
    try:
        workout = _validate(await _body(request))
    except ValidationError as error:
        raise BadRequest(describe(error)) from None
    return {"html": await run_in_threadpool(render, workout)}


async def _body(request: Request) -> bytearray:
    """FastAPI would read any length."""
    body = bytearray()
    try:
        async with asyncio.timeout(_MAX_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > _MAX_BYTES:
                    raise TooLarge(f"the workout is over the limit of {_MAX_BYTES >> 20} MiB")
    except TimeoutError:
        raise Stalled(f"the workout did not arrive within {_MAX_SECONDS} s") from None
    return body
