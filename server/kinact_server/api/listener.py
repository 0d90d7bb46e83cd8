"""The socket that the server listens on, its TLS files, and its URL."""

import socket
import ssl
from pathlib import Path
from typing import NamedTuple

from kinact_core.protocol.errors import BadRequest, Unavailable
from kinact_server.api.access import is_loopback
from kinact_server.runtime.settings import DEFAULT_PORT, Settings

_BACKLOG = 2048
_ANY_FREE_PORT = 0
_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Listener(NamedTuple):
    socket: socket.socket
    tls: bool

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.socket.getsockname()[0])

    @property
    def port(self) -> int:
        return int(self.socket.getsockname()[1])

    def url(self, machine_name: str | None = None) -> str:
        """If it listens on all addresses, the URL has `machine_name`, or else loopback."""
        host, port = self.socket.getsockname()[:2]
        if host in _LOOPBACK_OF_WILDCARD:
            host = machine_name or _LOOPBACK_OF_WILDCARD[host]
        if _is_ipv6(host):
            host = f"[{host}]"
        scheme = "https" if self.tls else "http"
        return f"{scheme}://{host}:{port}"


def listen(settings: Settings, usual_port: int | None = None) -> Listener:
    """`usual_port` takes the place of the default one."""
    tls = settings.tls_certificate is not None
    if settings.port is not None:
        return Listener(_bind(settings.host, settings.port), tls)
    try:
        return Listener(_bind(settings.host, usual_port or DEFAULT_PORT), tls)
    except Unavailable:
        if not settings.free_port_if_taken:
            raise
        return Listener(_bind(settings.host, _ANY_FREE_PORT), tls)


def check_tls_files(certificate: Path | None, key: Path | None) -> None:
    if certificate is None:
        if key:
            raise BadRequest("--tls-key needs --tls-cert")
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        files = f"{certificate} and {key}" if key else certificate
        raise BadRequest(
            f"tls: expected a PEM certificate and its unencrypted key in {files} ({error.strerror})"
        ) from None


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if _is_ipv6(host) else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        # Python adds "(while attempting to bind on address ...)", which our message says already.
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise Unavailable(f"cannot listen on {host}:{port}: {cause}") from None


def _is_ipv6(host: str) -> bool:
    return ":" in host
