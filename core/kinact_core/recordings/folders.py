"""The recordings in a folder, and whose they are."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from kinact_core.camera.extra import has_extra
from kinact_core.protocol.errors import BadRecording
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.formats import video
from kinact_core.recordings.labels import label_key, labels_path
from kinact_core.recordings.tables import read_table

PEOPLE_FILE = "people.csv"
KEPT_SUFFIX = ".poses.jsonl"  # of the skeletons that are kept beside a video
_NOT_RECORDINGS = re.compile(
    r"""
    .*\.(labels\.csv|safetensors|checkpoint|partial) | people\.csv  # our own other files
    | .*\.\d+\.(backup|weak)                                        # models that are not served
    | .*\.\w+\.[0-9a-f]{10}\.poses\.jsonl                           # kept beside a video
    | .*\.(xef|png|jpe?g|heic|aae)                                  # pictures; an iPhone's edits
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


def is_named_as_video(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES


def beside_their_recordings(files: Collection[Path]) -> dict[Path, Path]:
    """The videos that have a recording of the same name, such as a Kinect's, each with that."""
    recordings = {_stem_key(path): path for path in files if not is_named_as_video(path)}
    videos = (path for path in files if is_named_as_video(path))
    return {path: recordings[_stem_key(path)] for path in videos if _stem_key(path) in recordings}


def _stem_key(path: Path) -> str:
    return str(path.with_suffix("")).casefold()


def fps_of(recording: Path, fps: float | None) -> float | None:
    """A folder's `fps` spares kinact's own labelled recordings, whose labels are in their `t`."""
    is_labelled = recording.suffix.lower() == ".jsonl" and labels_path(recording).exists()
    return None if is_labelled else fps


def recordings_in(folder: Path, on_warning: Callable[[str], object] | None = None) -> list[Path]:
    """There must be some. `on_warning` hears of each video that is passed over."""
    files = [path for path in visible_files(folder) if may_be_recording(path)]
    passed_over = {
        path: f"it lies beside its recording, {recording.name}"
        for path, recording in beside_their_recordings(files).items()
    }
    videos = [path for path in files if is_named_as_video(path)]
    if len(videos) < len(files) and not has_extra():
        passed_over = dict.fromkeys(videos, 'a video needs the extra "camera"') | passed_over
    if on_warning:
        for path, reason in passed_over.items():
            on_warning(f"{path}: passed over, since {reason}")
    if recordings := [path for path in files if path not in passed_over]:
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


def read_people(path: Path) -> dict[str, str]:
    """`people.csv` as the person of each file name, in lower case and with forward slashes."""
    people = {}
    spellings: dict[str, str] = {}  # `Ann` and `ann` are one person, spelt as first met
    for _, row in read_table(path, ("file", "person")):
        file = row["file"].replace("\\", "/").removeprefix("./").casefold()
        people[file] = spellings.setdefault(row["person"].casefold(), row["person"])
    return people


def person_of(file: Path, people: dict[str, str]) -> str | None:
    """`wave/a.jsonl` may be listed as that, as `wave/a`, as `a.jsonl` or as `a`."""
    for name in file.as_posix(), file.with_suffix("").as_posix(), file.name, file.stem:
        if person := people.get(name.casefold()):
            return person
    return None
