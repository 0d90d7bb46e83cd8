"""The REST routes about the server itself: its models, its streams and runs, and its metrics."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from kinact_core.protocol.errors import UnknownRun
from kinact_core.protocol.messages import Counts, Models, RunDetails, Runs, Streams
from kinact_core.skeleton.joints import JOINTS, PARENTS
from kinact_server.api.access import why_no_camera
from kinact_server.api.routes.shared import ERROR_RESPONSES, CurrentService

router = APIRouter(responses=ERROR_RESPONSES)


@router.get("/v1/models")
async def models(request: Request, service: CurrentService) -> Models:
    catalogue = service.registry.catalogue
    return {
        "default": catalogue.default,
        "device": service.registry.device,
        "models": [model.info for model in catalogue.models.values()],
        "problems": list(catalogue.problems.values()),
        "skeleton": {"joints": list(JOINTS), "parents": list(PARENTS)},
        "max_upload_bytes": service.limits.upload_bytes,
        "camera": why_no_camera(request, service.camera_access) is None,
    }


@router.get("/v1/streams")
async def streams(service: CurrentService) -> Streams:
    return {
        "streams": service.cluster.streams(),
        "recent": service.cluster.recent(),
        "demo": service.demo.stream if service.demo else None,
    }


@router.get("/v1/streams/{name}/runs")
async def runs(service: CurrentService, name: str) -> Runs:
    """A stream's live run and its recent ones, the newest first."""
    service.cluster.check_runs_not_elsewhere(name)
    return {
        "runs": [history.info() for history in reversed(service.hub.histories(name))],
        "kept_seconds": service.limits.recent_seconds,
    }


@router.get("/v1/streams/{name}/runs/{run}")
async def run_details(service: CurrentService, name: str, run: str) -> RunDetails:
    """One of them, with its ended events."""
    for history in service.hub.histories(name):
        if history.run == run:
            return {**history.info(), "events": history.ended_events(), "whole": history.is_whole}
    service.cluster.check_runs_not_elsewhere(name)
    raise UnknownRun(f"run: the stream has no run {run[:40]!r}, or it is no longer kept")


@router.post("/v1/streams/{name}/reset")
async def reset(service: CurrentService, name: str) -> Counts:
    """Zero a live stream's counts."""
    service.cluster.check_not_elsewhere(name)
    run = service.hub.live_run(name)
    service.hub.reset_counts(run)
    return run.recogniser.counts()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics() -> Response:
    """For Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
