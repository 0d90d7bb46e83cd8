"""What is in the data folder now. A person may change it at any time, so it is looked at anew."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from kinact_core.protocol.errors import BadRecording, TooLarge
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.folders import (
    DataFile,
    beside_their_recordings,
    data_files,
    is_labels_file,
    may_be_recording,
    visible_files,
)
from kinact_core.recordings.labels import label_key
from kinact_server.studio.data.folder import DataFolder, version_of
from kinact_server.studio.data.labels import Row, read_rows

MAX_RECORDINGS = 10_000


class Entry(BaseModel):
    name: str
    version: str  # of the recording
    labelled: bool  # it has a labels file
    clip_label: str | None  # if its folder labels it
    spans: list[Row]
    fault: str | None = None  # of its labels file


def list_folder(folder: DataFolder) -> list[Entry]:
    everything = visible_files(folder.root)
    recordings = [path for path in everything if may_be_recording(path)]
    only_to_look_at = beside_their_recordings(recordings)
    recordings = [path for path in recordings if path not in only_to_look_at]
    if len(recordings) > MAX_RECORDINGS:
        raise TooLarge(
            f"{folder.root} has over {MAX_RECORDINGS} recordings; choose a smaller folder"
        )
    for path in recordings:
        _check_encoding(folder.name_of(path))
    entries = []
    for file in data_files(folder.root, recordings, list(filter(is_labels_file, everything))):
        with suppress(OSError):  # it was deleted a moment ago
            entries.append(_entry(folder, file))
    return entries


def fingerprints(entries: list[Entry]) -> dict[str, str]:
    """For each recording that training takes, a text that changes with it or with its labels."""
    return {
        entry.name: hashlib.sha256(entry.model_dump_json().encode()).hexdigest()[:12]
        for entry in entries
        if entry.labelled or entry.clip_label
    }


def _check_encoding(name: str) -> None:
    """An old archive can leave such a name, which no page can ask for."""
    readable = name.encode(errors="replace").decode()
    if readable != name:
        raise BadRecording(f"the name of {readable} is not UTF-8; rename that file")


def _entry(folder: DataFolder, file: DataFile) -> Entry:
    spans: list[Row] = []
    fault = None
    if file.labels_file:
        try:
            spans = _spans(file.labels_file, version_of(file.labels_file))
        except BadRecording as error:
            fault = folder.without_root(str(error))
    is_idle = label_key(file.clip_label or "") == IDLE
    return Entry(
        name=folder.name_of(file.path),
        version=version_of(file.path),
        labelled=file.labels_file is not None,
        clip_label=IDLE if is_idle else file.clip_label,
        spans=spans,
        fault=fault,
    )


@lru_cache(maxsize=2 * MAX_RECORDINGS)
def _spans(labels_file: Path, version: str) -> list[Row]:
    return action_rows(read_rows(labels_file))


def action_rows(rows: list[Row]) -> list[Row]:
    return [row for row in rows if label_key(row.label) != IDLE]
