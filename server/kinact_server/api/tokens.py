"""Whether a server needs a token, where that comes from, and what its user is told of it."""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from typer import get_app_dir

from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.tokens import checked_token
from kinact_server.api.listener import Listener

_RANDOM_BYTES = 24
_OWNER_ONLY = 0o600
_WAIT_FOR_WRITER_SECONDS = 0.5


class Token(NamedTuple):
    value: str | None  # None if the server needs none
    file: Path | None = None  # where it is kept; None if it was given


def choose_token(given: str | None, file: Path | None, listener: Listener) -> Token:
    """The given token, or else the one in `file`.

    With neither, a server on loopback needs none. Any other makes its own, and keeps it in the
    user's settings folder.
    """
    if value := checked_token(given):
        return Token(value)
    if file is None:
        if listener.on_loopback:
            return Token(None)
        file = Path(get_app_dir("kinact"), "token")
    return Token(_read_or_create(file), file)


def dashboard_link(token: Token, listener: Listener, page: str = "") -> str:
    """The token stands after a `#`. Browsers do not send that part, so it reaches no log."""
    if token.value is None:
        return listener.url()
    return f"{listener.url()}/{page}#{urlencode({'token': token.value})}"


def token_instructions(token: Token, listener: Listener, *, for_a_log: bool = False) -> list[str]:
    """Lines that tell the user how to get in. Those for a log never hold the token itself."""
    if token.value is None:
        return []
    if token.file is None:
        return ["It needs the token that it was given."]
    lines = [f"It needs its token, which is kept in {token.file}"]
    if for_a_log:
        return lines
    lines.append(f"This link has it: {dashboard_link(token, listener)}")
    if not listener.on_loopback:
        lines.append("From another machine, with this one's name as SERVER:")
        lines.append(f"  kinact capture --server {listener.url('SERVER')} --token {token.value}")
    return lines


def _read_or_create(path: Path) -> str:
    """Replicas may share the file and start together. One creates it, and the others read it."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(_OWNER_ONLY, exist_ok=False)
                path.write_text(secrets.token_hex(_RANDOM_BYTES) + "\n", encoding="ascii")
        if path.stat().st_size == 0:  # another replica may have created it a moment ago
            time.sleep(_WAIT_FOR_WRITER_SECONDS)
        token = checked_token(path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise BadRequest(
            f"token: cannot keep one in {path} ({error.strerror}); give `--token` or `--token-file`"
        ) from None
    if token is None:
        raise BadRequest(f"token: {path} is empty; delete it, and a new one is made")
    return token
