"""The studio's page, and its files."""

from pathlib import Path

from fastapi import APIRouter, Response

from kinact_server.api.routes.pages import PageFiles

router = APIRouter(prefix="/studio", include_in_schema=False)
_FILES = PageFiles(Path(__file__).parents[1] / "page")


@router.get("")
async def page() -> Response:
    response = _FILES.response("index.html")
    response.headers["X-Frame-Options"] = "DENY"  # or another page could steer clicks onto it
    return response


@router.get("/page/{name:path}")
async def page_file(name: str) -> Response:
    return _FILES.response(name)
