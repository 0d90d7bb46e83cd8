"""The recordings in a folder."""

import re
from pathlib import Path
from typing import NamedTuple

from kinact_core.protocol.errors import BadRecording
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import label_key, labels_path

_NOT_RECORDINGS = re.compile(
    r"""
    .*\.(labels\.csv|safetensors|checkpoint|partial) | people\.csv  # our own other files
    | .*\.\d+\.(backup|weak)                                        # models that are not served
    | .*\.(mp4|mov|avi|mkv|xef|png|jpe?g)                           # videos and pictures
    | .*\.(md|toml|html|pdf) | (readme|licen[cs]e|notes)(\.txt)?    # notes
    | thumbs\.db | desktop\.ini | ~\$.*                             # left by Windows and Office
    """,
    re.IGNORECASE | re.VERBOSE,
)


def visible_files(folder: Path) -> list[Path]:
    """At any depth, in the order of their names."""

    def is_hidden(path: Path) -> bool:
        return any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)

    return [path for path in sorted(folder.rglob("*")) if path.is_file() and not is_hidden(path)]


def may_be_recording(path: Path) -> bool:
    return not _NOT_RECORDINGS.fullmatch(path.name)


def fps_of(recording: Path, fps: float | None) -> float | None:
    """A folder's `fps` spares kinact's own labelled recordings, whose labels are in their `t`."""
    is_labelled = recording.suffix.lower() == ".jsonl" and labels_path(recording).exists()
    return None if is_labelled else fps


def recordings_in(folder: Path) -> list[Path]:
    """There must be some."""
    if recordings := [path for path in visible_files(folder) if may_be_recording(path)]:
        return recordings
    raise BadRecording(f"{folder}: there are no recordings in this folder")


class DataFile(NamedTuple):
    """A recording in a data folder, and where its labels come from."""

    path: Path
    labels_file: Path | None
    clip_label: str | None  # its folder's name, if that labels all of it
    lacks_labels: bool  # it has neither, though others beside it do


def is_labels_file(path: Path) -> bool:
    return path.name.lower().endswith(".labels.csv")


def data_files(folder: Path, recordings: list[Path], labels_files: list[Path]) -> list[DataFile]:
    """The case of a labels file's name does not matter."""
    by_name = {str(path).lower(): path for path in labels_files}
    # In these folders, each recording must have a labels file.
    labelled_folders = {path.parent for path in labels_files}
    if any(path.parent != folder for path in recordings):
        labelled_folders.add(folder)

    def described(path: Path) -> DataFile:
        if labels_file := by_name.get(str(labels_path(path)).lower()):
            return DataFile(path, labels_file, clip_label=None, lacks_labels=False)
        top, *below = path.relative_to(folder).parts
        lacks_labels = path.parent in labelled_folders and label_key(top) != IDLE
        return DataFile(path, None, top if below and not lacks_labels else None, lacks_labels)

    return [described(path) for path in recordings]
