"""Keep out web pages from elsewhere, which a browser would otherwise let reach loopback."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from kinact_core.errors import Forbidden


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class OriginCheck:
    """Passes clients that send no `Origin`, the server's own pages, and pages on loopback."""

    def __init__(self, host: str, allowed: Collection[str]) -> None:
        self._local = is_loopback(host)
        self._allowed = {origin.lower().rstrip("/") for origin in allowed}

    async def __call__(self, connection: HTTPConnection) -> None:
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        # A page can point its own name at 127.0.0.1, and would then pass as one of ours.
        if self._local and not is_loopback(_hostname(f"//{host}")):
            raise Forbidden(f"Host: this server listens on loopback, and is not {host!r}")
        if origin is None or origin.lower() in self._allowed or origin.partition("://")[2] == host:
            return
        if not is_loopback(_hostname(origin)):
            raise Forbidden(f"Origin: {origin!r} is not allowed; `--allow-origin` admits a page")


def _hostname(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
