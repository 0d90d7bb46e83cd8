"""The dashboard's own files, and the page that describes the REST interface."""

from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse

router = APIRouter(include_in_schema=False)

# Not from `mimetypes`: on Windows that asks the registry, which often calls JavaScript plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'", "Cache-Control": "no-cache"}
_SWAGGER_SCRIPT = "swagger-ui-bundle.js"
_SWAGGER_STYLE = "swagger-ui.css"
# "Try it out" sends the token that opened the page. `ui` is the page's own Swagger object.
_AUTHORIZE_SCRIPT = b"""<script>
ui.getConfigs().onComplete = () => {
  const token = new URLSearchParams(location.search).get("token");
  if (token) ui.preauthorizeApiKey("HTTPBearer", token.replaceAll(" ", "+"));
};
</script>"""


class PageFiles:
    """Read once, by names such as "views/stage.js". No request ever names a path on the disk."""

    def __init__(self, folder: Path) -> None:
        self._contents = {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*")
            if path.suffix in _MEDIA_TYPES
        }

    def response(self, name: str) -> Response:
        if name not in self._contents:
            raise HTTPException(404)
        return Response(self._contents[name], headers=_PAGE_HEADERS, media_type=_media_type(name))


_DASHBOARD = PageFiles(Path(__file__).parents[2] / "dashboard")


@router.get("/")
async def home() -> Response:
    return await dashboard_file("index.html")


@router.get("/workout")
async def workout() -> Response:
    return await dashboard_file("workout/index.html")


@router.get("/dashboard/{name}")
async def dashboard_file(name: str) -> Response:
    return _DASHBOARD.response(name)


@router.get("/dashboard/{folder}/{name}")
async def dashboard_file_in_folder(folder: str, name: str) -> Response:
    return await dashboard_file(f"{folder}/{name}")


@router.get("/docs")
async def docs(token: str = "") -> Response:
    """We serve its script ourselves. One from another site could read the token and the streams."""
    query = f"?{urlencode({'token': token})}" if token else ""
    page = get_swagger_ui_html(
        openapi_url=f"openapi.json{query}",
        title="kinact",
        swagger_js_url=f"docs/{_SWAGGER_SCRIPT}{query}",
        swagger_css_url=f"docs/{_SWAGGER_STYLE}{query}",
        swagger_favicon_url="dashboard/icon.svg",
    )
    return HTMLResponse(bytes(page.body).replace(b"</body>", _AUTHORIZE_SCRIPT + b"</body>"))


@router.get("/docs/{name}")
def docs_file(name: str) -> Response:
    if name not in (_SWAGGER_SCRIPT, _SWAGGER_STYLE):
        raise HTTPException(404)
    content = files("fastapi_swagger").joinpath("resources", name).read_bytes()
    return Response(content, media_type=_media_type(name))


def _media_type(name: str) -> str:
    return _MEDIA_TYPES[Path(name).suffix]
