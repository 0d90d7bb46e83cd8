"""The dashboard's own files."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

router = APIRouter(include_in_schema=False)

# Not from `mimetypes`: on Windows that asks the registry, which often calls JavaScript plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.name: (path.read_bytes(), _TYPES[path.suffix])
    for path in Path(__file__).with_name("dashboard").iterdir()
    if path.suffix in _TYPES
}
_HEADERS = {"Content-Security-Policy": "default-src 'self'", "Cache-Control": "no-cache"}


@router.get("/")
async def home() -> Response:
    return await file("index.html")


@router.get("/dashboard/{name}")
async def file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    content, media_type = _FILES[name]
    return Response(content, headers=_HEADERS, media_type=media_type)
