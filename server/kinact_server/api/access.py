"""Who gets in. It checks the token, and the `Host` and `Origin` that betray a foreign web page."""

import ipaddress
import re
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from kinact_core.protocol.errors import Forbidden, KinactError, Unauthorized
from kinact_server.api.errors import refuse
from kinact_server.runtime.settings import CameraAccess

_HEALTH_PATHS = ("/healthz", "/readyz")
# The pages, and their files: /dashboard/main.js, or one folder down, /dashboard/views/stage.js.
_DASHBOARD_PATHS = re.compile(r"/|/workout|/dashboard/(\w+/)?[\w.-]+")
_STUDIO_PAGE_PATHS = re.compile(r"/studio|/studio/page/(\w+/)?[\w.-]+")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")
_MAX_QUOTED_CHARACTERS = 80


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def why_no_camera(connection: HTTPConnection, access: CameraAccess) -> str | None:
    """Why this client may not send pictures, or None if it may."""
    if access is CameraAccess.OFF:
        return "this server takes no pictures: it runs with `--camera off`"
    if access is CameraAccess.UNENCRYPTED or _is_on_this_machine(connection):
        return None
    if access is CameraAccess.LOCAL:
        return (
            "the pictures would leave your machine; for that, the server needs TLS and "
            "`--camera network`. `kinact capture --camera 0` sends skeletons alone"
        )
    if connection.url.is_secure:
        return None
    return "the pictures would cross the network unencrypted; the server needs `--tls-cert`"


def _is_on_this_machine(connection: HTTPConnection) -> bool:
    if not (connection.client and is_loopback(connection.client.host)):
        return False
    try:
        _check_local(connection.headers)
    except Forbidden:
        return False
    return True


class AccessControl:
    """Wraps the whole application, so a new route needs the token unless it is named above.

    With no token, the server must be listening on loopback. `choose_token` sees to that.
    """

    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        allowed_origins: Collection[str],
        is_studio: bool = False,
    ) -> None:
        self._app = app
        self._is_studio = is_studio
        self._token = token
        self._allowed_origins = {origin.lower().rstrip("/") for origin in allowed_origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._check(HTTPConnection(scope))
        except KinactError as error:
            await refuse(error, scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _check(self, connection: HTTPConnection) -> None:
        path = connection.scope["path"]
        if path in _HEALTH_PATHS:
            return
        if self._token is None:
            _check_local(connection.headers)
        elif not self._is_page(path):
            _check_token(connection, self._token)
        self._check_origin(connection.headers)

    def _is_page(self, path: str) -> bool:
        is_of_studio = self._is_studio and _STUDIO_PAGE_PATHS.fullmatch(path)
        return bool(is_of_studio or _DASHBOARD_PATHS.fullmatch(path))

    def _check_origin(self, headers: Headers) -> None:
        origin = headers.get("origin")
        if origin is None:  # a program, not a web page
            return
        is_own_page = origin.partition("://")[2] == headers.get("host", "")
        if is_own_page:
            return
        quoted = origin[:_MAX_QUOTED_CHARACTERS]
        if self._is_studio:
            raise Forbidden(f"Origin: {quoted!r} is not allowed; a studio admits only its own page")
        if origin.lower() in self._allowed_origins or is_loopback(_hostname(origin)):
            return
        raise Forbidden(f"Origin: {quoted!r} is not allowed; `--allow-origin` admits a page")


def _check_local(headers: Headers) -> None:
    """Refuse a request that reached loopback, but came from somewhere else."""
    # A site can point its own name at 127.0.0.1. Its page would then pass as one of ours.
    host = headers.get("host", "")
    if not is_loopback(_hostname(f"//{host}")):
        quoted = host[:_MAX_QUOTED_CHARACTERS]
        raise Forbidden(f"Host: to be reached as {quoted!r}, the server needs `--token`")
    if any(name in headers for name in _PROXY_HEADERS):
        raise Forbidden("behind a proxy, the server needs `--token`")


def _check_token(connection: HTTPConnection, token: str) -> None:
    given = _given_token(connection)
    if not given:
        raise Unauthorized(
            "token: this server needs its token; give `--token` or KINACT_TOKEN, "
            "or send `Authorization: Bearer` or `?token=`"
        )
    if not secrets.compare_digest(given.encode(), token.encode()):
        raise Unauthorized("token: it is not this server's")


def _given_token(connection: HTTPConnection) -> str | None:
    scheme, _, credentials = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    # A token has no spaces, so one in the query is a plus sign that was pasted in as it is.
    return connection.query_params.get("token", "").replace(" ", "+")


def _hostname(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
