"""The data folder's files. Every name from a page passes through `path_of` or `new_path`."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from kinact_core.camera.kept import kept_beside
from kinact_core.files import write_whole
from kinact_core.protocol.errors import BadRequest, WriteFailed
from kinact_core.recordings.folders import may_be_recording
from kinact_core.recordings.labels import label_key, labels_path

PRIVATE = ".studio"  # hidden, so that `kinact train` passes over it
_MAX_PART_BYTES = 180  # leaves room for a number, and for the longer names of its other files
_MAX_DEPTH = 8
_MAX_PORT = 65535
_MAX_STEM_CHARACTERS = 40
_UNSAFE_ANYWHERE = re.compile(r"|\..*|.*[\x00-\x1f].*", re.DOTALL)  # empty, hidden, or upwards
_UNSAFE_ON_WINDOWS = re.compile(
    r""".*[. ] | .*[<>:"\\|?*].* | (con|prn|aux|nul|com\d|lpt\d)(\..*)?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


class DataFolder:
    """A name is a path within it, with forward slashes: `idle/fidget.jsonl`."""

    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise BadRequest(f"{root} is not a folder")
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.private = self.root / PRIVATE
        self.trash = self.private / "trash"
        self._port_file = self.private / "port"

    def last_port(self) -> int | None:
        """A browser shows unsaved edits only to the port that they were made on."""
        with suppress(OSError, ValueError):
            if 0 < (port := int(self._port_file.read_bytes())) <= _MAX_PORT:
                return port
        return None

    def remember_port(self, port: int) -> None:
        with suppress(WriteFailed):  # on a full disk, one can still look and make room
            write_whole(self._port_file, f"{port}\n".encode())

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def path_of(self, name: str) -> Path:
        """Of a recording that is there."""
        path = self._inside(name)
        if not path.is_file():
            raise BadRequest(f"{name}: there is no such recording; it may have been moved")
        return path

    def new_path(self, name: str) -> Path:
        """For a new recording: `wave.jsonl`, or `wave-2.jsonl` if a `wave` of any kind is there.

        A deleted recording keeps its name, or the new one would inherit its row in `people.csv`.
        """
        wanted = self._inside(name)
        deleted = ((own / name).parent for own in self.trash.glob("*"))
        return _numbered_if_taken(wanted, [wanted.parent, *deleted])

    def restored_path(self, name: str) -> Path:
        """For a deleted recording: its own, unless a person has put another there."""
        wanted = self._inside(name)
        return _numbered_if_taken(wanted, [wanted.parent])

    def without_root(self, text: str) -> str:
        """A message with the files' short names."""
        return re.sub(rf"{re.escape(str(self.root))}[/\\]", "", text)

    def _inside(self, name: str) -> Path:
        parts = name.split("/")
        if len(parts) > _MAX_DEPTH or any(len(part.encode()) > _MAX_PART_BYTES for part in parts):
            raise BadRequest(f"name: {name[:80]!r} is too long")
        if any(map(_is_unsafe, parts)):
            raise BadRequest(f"name: {name[:80]!r} cannot name a file in the folder")
        path = self.root.joinpath(*parts)
        if not path.parent.resolve().is_relative_to(self.root):
            raise BadRequest(f"name: {name[:80]!r} leads out of the folder")
        if not may_be_recording(path):
            raise BadRequest(f"name: {name[:80]!r} is not the name of a recording")
        return path


def _numbered_if_taken(wanted: Path, folders: list[Path]) -> Path:
    taken = {path.name.casefold() for folder in folders for path in folder.glob("*")}
    taken |= {labels_path(Path(each)).name for each in taken}
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    path = wanted
    while labels_path(path).name.casefold() in taken:
        path = next(numbered)
    return path


def file_stem(text: str) -> str:
    """Any text as part of a file's name: `Wave / left` is `wave_left`."""
    stem = re.sub(r"[\W_]+", "_", label_key(text))[:_MAX_STEM_CHARACTERS].strip("_")
    return stem if stem and not _UNSAFE_ON_WINDOWS.fullmatch(stem) else "take"


def _is_unsafe(part: str) -> bool:
    """Elsewhere than on Windows, a person may well have named a file `12:30.jsonl`."""
    is_reserved = sys.platform == "win32" and _UNSAFE_ON_WINDOWS.fullmatch(part)
    return bool(is_reserved or _UNSAFE_ANYWHERE.fullmatch(part))


def with_kept_skeletons(recording: Path, to: Path) -> dict[Path, Path]:
    """Where a recording goes, and with a video, where its extracted skeletons go."""
    kept = {
        path: to.with_name(to.name + path.name.removeprefix(recording.name))
        for path in kept_beside(recording)
    }
    return kept | {recording: to}


def version_of(path: Path) -> str:
    """It changes when the file does."""
    status = path.stat()
    return f"{status.st_mtime_ns}-{status.st_size}"


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Makes its folder, and turns the system's errors into ours."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise WriteFailed(f"{path.name}: {error.strerror or error}") from None
