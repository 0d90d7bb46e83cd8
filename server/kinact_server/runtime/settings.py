"""What an operator can set. It imports nothing slow, because `--help` shows the defaults."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
MEBIBYTE = 1024 * 1024


class CameraAccess(StrEnum):
    """Which pages may send the pictures of their camera."""

    OFF = "off"
    LOCAL = "local"  # those on this machine
    NETWORK = "network"  # also those that come over TLS
    UNENCRYPTED = "unencrypted"  # all


@dataclass(frozen=True, kw_only=True)
class Limits:
    streams: int = 1000
    watchers: int = 1000
    load: float = 0.85  # a share of the server's core
    uploads: int = 32
    cameras: int = 4
    upload_mb: int = 1024
    recording_hours: float = 12.0
    idle_seconds: float = 60.0
    grace_seconds: float = 5.0
    resume_seconds: float = 60.0
    recent_seconds: float = 3600.0

    @property
    def upload_bytes(self) -> int:
        return self.upload_mb * MEBIBYTE


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = DEFAULT_HOST
    port: int | None = None  # None is DEFAULT_PORT, and 0 is any free one
    free_port_if_taken: bool = False  # applies only if `port` is None
    models_folder: Path | None = None
    default_model: str | None = None  # a name or a file
    device: str = "auto"
    token: str | None = None
    token_file: Path | None = None
    allowed_origins: Collection[str] = ()
    tls_certificate: Path | None = None
    tls_key: Path | None = None  # not needed if the certificate's file holds it
    redis_url: str | None = None
    camera_access: CameraAccess = CameraAccess.LOCAL
    limits: Limits = Limits()
    studio_folder: Path | None = None  # makes the server a studio, which needs a token
    studio_recipe: str | None = None
