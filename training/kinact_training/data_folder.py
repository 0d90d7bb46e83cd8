"""A data folder: labelled recordings, or `LABEL/FILE` with one action a file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kinact_core.errors import BadRecording
from kinact_core.frames import Frame
from kinact_core.labels import Span, labels_path, read_labels
from kinact_core.recordings import read_named
from kinact_core.tables import read_table

_NOT_RECORDINGS = (
    ".labels.csv",
    "people.csv",
    ".md",
    ".toml",
    ".safetensors",
    "thumbs.db",
    "desktop.ini",
)


@dataclass(frozen=True)
class Example:
    """A recording with `spans`, outside which it is idle, or a clip that is one `label` whole."""

    name: str
    frames: Callable[[], Iterable[Frame]]
    spans: tuple[Span, ...] = ()
    label: str | None = None
    person: str | None = None


def read_data_folder(
    folder: Path, layout: str | None = None, fps: float | None = None
) -> list[Example]:
    if not folder.is_dir():
        raise BadRecording(f"{folder}: not a folder")
    people = _people(folder / "people.csv")
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not path.name.lower().endswith(_NOT_RECORDINGS)
        and not path.name.lower().startswith(("readme", "licen", "notes"))
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise BadRecording(f"{folder}: no recordings; expected NAME.jsonl or LABEL/FILE")
    labelled_folders = {path.parent for path in files if labels_path(path).exists()}
    examples = []
    for path in files:
        inside = path.relative_to(folder)
        name, spans, label = inside.as_posix(), [], None
        if labels_path(path).exists():
            spans = read_labels(labels_path(path))
        elif path.parent in labelled_folders:
            raise BadRecording(
                f"{path}: its neighbours have labels, but {labels_path(path).name} is missing; "
                "if nothing happens in it, write that file with the header start,end,label alone"
            )
        elif len(inside.parts) > 1:
            label = inside.parts[0]
        person = people.get(name) or people.get(path.name) or people.get(path.stem)
        examples.append(
            Example(name, partial(read_named, path, layout, fps), tuple(spans), label, person)
        )
    return examples


def _people(path: Path) -> dict[str, str]:
    rows = read_table(path, ("file", "person")) if path.exists() else []
    return {row["file"].replace("\\", "/"): row["person"] for _, row in rows}
