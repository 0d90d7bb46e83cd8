"""A data folder: labelled recordings, or clips as `LABEL/FILE`, with one action a file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from kinact_core.camera.folder_videos import usable_videos
from kinact_core.protocol.errors import BadRecording
from kinact_core.protocol.frames import Frame
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.folders import (
    PEOPLE_FILE,
    DataFile,
    data_files,
    fps_of,
    is_labels_file,
    is_named_as_video,
    may_be_recording,
    person_of,
    read_people,
    visible_files,
)
from kinact_core.recordings.formats.video import MIRRORED, VIDEO
from kinact_core.recordings.labels import Span, label_key, labels_path, read_labels
from kinact_core.recordings.reading import OnWarning, read_named
from kinact_training.data.examples import Example, refuse

_ALLOWED_OVERLAP = 0.1  # of the shorter span: edges that were set by eye may cross this far


@dataclass(eq=False)
class _RecordingFile:
    """Gives its frames when called, and keeps the warnings of the latest reading."""

    path: Path
    layout: str | None
    fps: float | None
    warnings: list[str] = field(default_factory=list)

    def __call__(self) -> Iterator[Frame]:
        self.warnings = []
        return read_named(self.path, self.layout, self.fps, self.warnings.append)


def read_data_folder(
    folder: Path,
    layout: str | None = None,
    fps: float | None = None,
    skip_unlabelled: bool = False,
    on_warning: OnWarning | None = None,
) -> list[Example]:
    """The folder's examples. Their frames are not read yet, but videos get their skeletons.

    If no file has labels, all are idle. Otherwise a file without labels is a fault, since its
    actions would be taught as idle. `skip_unlabelled` leaves such files out instead. `on_warning`
    hears of each video that is passed over.
    """
    if not folder.is_dir():
        raise BadRecording(f"{folder}: not a folder")
    everything = visible_files(folder)
    labels_files = [path for path in everything if is_labels_file(path)]
    found = data_files(
        folder, [path for path in everything if may_be_recording(path)], labels_files
    )
    orphans = sorted(set(labels_files) - {file.labels_file for file in found})
    recordings = _readable(folder, found, layout, fps, on_warning)
    files = data_files(folder, list(recordings), labels_files)
    faults = [f"{path}: there is no recording of that name" for path in orphans]
    if skip_unlabelled:
        files = [file for file in files if file.labels_file or file.clip_label]

    people = _people_in(folder)
    examples = []
    for path, labels_file, label, lacks_labels in files:
        relative = path.relative_to(folder)
        spans: list[Span] = []
        if labels_file:
            spans, own_faults = _read_spans(labels_file)
            faults += own_faults
        elif lacks_labels:
            faults.append(
                f"{path}: its neighbours have labels, but {labels_path(path).name} is missing; "
                "if nothing happens in it, write that file with the header start,end,label alone, "
                "and to train without it, give --skip-unlabelled"
            )
        example = Example(
            name=relative.as_posix(),
            frames=recordings[path],
            spans=tuple(spans),
            label=label,
            person=person_of(relative, people),
        )
        examples.append(example)
    refuse([*faults, *_wrapping_folder(examples), *_lost_labels(examples)])
    return examples


def reading_warnings(examples: Iterable[Example]) -> Iterator[str]:
    """What was assumed or left out in the files that have been read. Each is said once."""
    files: dict[str, list[str]] = defaultdict(list)
    for example in examples:
        if isinstance(example.frames, _RecordingFile):
            for warning in example.frames.warnings:
                files[warning].append(example.name)
    for warning, (first, *others) in files.items():
        yield f"{first} and {len(others)} more: {warning}" if others else f"{first}: {warning}"


def _readable(
    folder: Path,
    files: list[DataFile],
    layout: str | None,
    fps: float | None,
    on_warning: OnWarning | None,
) -> dict[Path, _RecordingFile]:
    """Those of the files that are used, each with the way to read it. There must be some."""
    notes: list[str] = []
    videos = usable_videos(folder, files, layout=layout, fps=fps, on_warning=notes.append)
    others_layout = None if layout in (VIDEO, MIRRORED) else layout
    readable = {}
    for path, *_ in files:
        if not is_named_as_video(path):
            readable[path] = _RecordingFile(path, others_layout, fps_of(path, fps))
        elif videos.get(path) == path:
            readable[path] = _RecordingFile(path, layout, fps)
        elif path in videos:
            readable[path] = _RecordingFile(videos[path], layout=None, fps=None)
    if not readable:
        refuse(notes or [f"{folder}: no recordings; expected NAME.jsonl or LABEL/FILE"])
    if on_warning:
        for note in notes:
            on_warning(note)
    return readable


def _read_spans(labels_file: Path) -> tuple[list[Span], list[str]]:
    """Its spans, and its faults."""
    try:
        spans = read_labels(labels_file)
    except BadRecording as error:
        return [], [str(error)]
    return spans, [f"{labels_file}: {fault}" for fault in _overlaps(spans)]


def _overlaps(spans: list[Span]) -> Iterator[str]:
    """A fault for each span that begins well before the same body's last one has ended."""
    latest: dict[str | None, Span] = {}  # by body, the span so far that ends last
    for span in spans:
        last = latest.get(span.body)
        if last is None or span.end > last.end:
            latest[span.body] = span
        if last is None:
            continue
        overlap = min(last.end, span.end) - span.start
        shorter = min(last.end - last.start, span.end - span.start)
        if overlap > _ALLOWED_OVERLAP * shorter:
            fault = (
                f"{last.label!r} at {last.start:g} to {last.end:g} s overlaps {span.label!r} "
                f"at {span.start:g} to {span.end:g} s; a person does one action at a time"
            )
            if span.body is None:
                fault += ", so give each person's in a `body` column"
            yield fault


def _wrapping_folder(examples: list[Example]) -> Iterator[str]:
    """A fault if one folder wraps the actions' folders: `clips/up/1` and `clips/curl/1`."""
    if not all(example.label for example in examples):
        return
    paths = [Path(example.name) for example in examples]
    outer = {path.parts[0] for path in paths}
    inner = sorted({path.parts[1] for path in paths if len(path.parts) > 2})
    if len(outer) == 1 and len(inner) > 1:
        yield (
            f"every file is in {outer.pop()}/, so that would be the only action; if the "
            f"actions are {', '.join(inner[:3])} and so on, give that folder, and else put the "
            "files directly in it"
        )


def _lost_labels(examples: list[Example]) -> Iterator[str]:
    """A fault for each clip that is probably a recording without its labels file.

    If `monday/wave.jsonl` has labels, `tuesday/wave.jsonl` is hardly a clip of "tuesday".
    """
    labels = {label_key(span.label) for example in examples for span in example.spans}
    stems = {label_key(Path(example.name).stem) for example in examples if example.spans}
    telling_names = labels | {stem for stem in stems if not stem.isdecimal()}
    for clip in (Path(example.name) for example in examples if example.label):
        stem = label_key(clip.stem)
        is_in_action_folder = label_key(clip.parts[0]) in {*labels, IDLE, stem}
        if stem in telling_names and not is_in_action_folder:
            yield (
                f"{clip.as_posix()}: it is named like the labelled recordings, but "
                f"{labels_path(clip).name} is missing; if it is one {clip.parts[0]!r}, rename it"
            )


def _people_in(folder: Path) -> dict[str, str]:
    path = next((path for path in folder.iterdir() if path.name.lower() == PEOPLE_FILE), None)
    return read_people(path) if path else {}
