"""The studio's models. All are kept by number, and a copy of one is in use as `mine`."""

import filecmp
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from kinact_core.files import write_whole
from kinact_core.protocol.errors import BadRequest
from kinact_models.store.model_file import SUFFIX
from kinact_server.studio.data.folder import DataFolder

MODEL_NAME = "mine"


class ModelHistory:
    """Beside `3.safetensors` lies `3.json`: its verdict, options and training files."""

    def __init__(self, folder: DataFolder) -> None:
        self.in_use = folder.root / f"{MODEL_NAME}{SUFFIX}"
        self._root = folder.private / "models"

    def numbers(self) -> list[int]:
        """The newest first."""
        stems = (path.stem for path in self._root.glob(f"*{SUFFIX}"))
        return sorted((int(stem) for stem in stems if stem.isdecimal()), reverse=True)

    def path_of(self, number: int) -> Path:
        if number not in self.numbers():
            raise BadRequest(f"there is no model {number}")
        return self._path(number)

    def new_path(self) -> Path:
        return self._path(max(self.numbers(), default=0) + 1)

    def write_notes(self, model: Path, notes: dict[str, Any]) -> None:
        write_whole(model.with_suffix(".json"), json.dumps(notes).encode())

    def keep_outsider(self) -> None:
        """A model that was put in use from outside, as by `kinact train`, gets a number too."""
        if self.in_use.exists() and not any(map(self._is_in_use, self.numbers())):
            write_whole(self.new_path(), self.in_use.read_bytes(), overwrite=False)

    def use(self, model: Path) -> None:
        self.keep_outsider()
        write_whole(self.in_use, model.read_bytes())

    def describe(self, fingerprints: dict[str, str]) -> list[dict[str, Any]]:
        """`fingerprints` are those of the folder's files as they are now."""
        described = []
        for number in self.numbers():
            notes = self._notes(number)
            learnt = notes.pop("files", {})
            described.append(
                notes
                | {
                    "number": number,
                    "trained_at": self._path(number).stat().st_mtime,
                    "in_use": self._is_in_use(number),
                    "files_learnt": len(learnt.keys() & fingerprints.keys()),
                    "outdated": learnt != fingerprints,
                }
            )
        return described

    def _path(self, number: int) -> Path:
        return self._root / f"{number}{SUFFIX}"

    def _notes(self, number: int) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return dict(json.loads(self._path(number).with_suffix(".json").read_bytes()))
        return {}

    def _is_in_use(self, number: int) -> bool:
        return self.in_use.exists() and filecmp.cmp(self._path(number), self.in_use, shallow=False)
