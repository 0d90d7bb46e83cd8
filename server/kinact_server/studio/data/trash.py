"""Deleted recordings. Each lies with its labels in a numbered folder of its own."""

import time
from contextlib import ExitStack
from pathlib import Path

from typing_extensions import TypedDict

from kinact_core.protocol.errors import BadRequest
from kinact_core.recordings.folders import may_be_recording, visible_files
from kinact_core.recordings.labels import labels_path
from kinact_server.studio.data.folder import DataFolder, with_kept_skeletons, writing_to
from kinact_server.studio.data.labels import labels_file_of


class Deleted(TypedDict):
    id: int  # when it was deleted, in microseconds of Unix time
    name: str


class Trash:
    """Files are only renamed, so nothing is lost half way, and no room is needed."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._root = folder.trash

    def contents(self) -> list[Deleted]:
        """The newest first."""
        numbers = [int(path.name) for path in self._root.glob("*") if path.name.isdecimal()]
        found = ((number, self._name(number)) for number in sorted(numbers, reverse=True))
        return [{"id": number, "name": name} for number, name in found if name]

    def put(self, recording: Path) -> Deleted:
        number, name = time.time_ns() // 1000, self._folder.name_of(recording)
        while (self._root / str(number)).exists():  # a coarse clock
            number += 1
        _move(recording, self._root / str(number) / name)
        return {"id": number, "name": name}

    def restore(self, number: int) -> str:
        """Returns its name, which is a new one if the old one has been taken."""
        name = self._name(number)
        if name is None:
            raise BadRequest("that recording is not in the trash; it may be back already")
        path = self._folder.restored_path(name)
        _move(self._root / str(number) / name, path)
        return self._folder.name_of(path)

    def _name(self, number: int) -> str | None:
        own = self._root / str(number)
        recordings = filter(may_be_recording, visible_files(own))
        return next((path.relative_to(own).as_posix() for path in recordings), None)


def _move(recording: Path, to: Path) -> None:
    """With all that belongs to it, or not at all: a spreadsheet may have its labels open."""
    moves = with_kept_skeletons(recording, to)
    if (labels_file := labels_file_of(recording)).exists():
        moves[labels_file] = labels_path(to)
    with writing_to(to), ExitStack() as undo:
        for old, new in moves.items():
            old.rename(new)
            undo.callback(new.rename, old)
        undo.pop_all()
