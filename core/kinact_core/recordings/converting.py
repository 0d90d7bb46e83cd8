"""Writing files of any layout, or a whole data folder, as kinact recordings."""

import csv
import io
from pathlib import Path

from kinact_core.files import write_whole
from kinact_core.protocol.errors import BadRequest
from kinact_core.recordings.folders import PEOPLE_FILE, fps_of, recordings_in
from kinact_core.recordings.labels import labels_path
from kinact_core.recordings.reading import OnWarning, read_named
from kinact_core.recordings.tables import read_table
from kinact_core.recordings.writing import check_new_recording, write_frames


def new_names(source: Path, out: Path, on_warning: OnWarning) -> dict[Path, Path]:
    """Each recording, and where it goes. A folder's keep their names and subfolders."""
    if not source.is_dir():
        return {source: out}
    if out.is_file() or out.suffix.lower() == ".jsonl":
        raise BadRequest(f"{out}: a folder is converted to a folder")
    files = recordings_in(source, on_warning)
    return {file: (out / file.relative_to(source)).with_suffix(".jsonl") for file in files}


def convert(
    file: Path, out: Path, layout: str | None, fps: float | None, with_labels: bool
) -> list[str]:
    """Returns the warnings of reading it."""
    check_new_recording(out)
    fps = fps_of(file, fps) if with_labels else fps
    warnings: list[str] = []
    write_frames(out, read_named(file, layout, fps, warnings.append))
    if with_labels and labels_path(file).is_file() and not labels_path(out).exists():
        write_whole(labels_path(out), labels_path(file).read_bytes())
    return warnings


def convert_people(source: Path, out: Path) -> None:
    """Copy a folder's `people.csv`, in which `wave/a.csv` becomes `wave/a.jsonl`."""
    if not (source / PEOPLE_FILE).is_file() or (out / PEOPLE_FILE).exists():
        return
    suffixes = {file.suffix.lower() for file in recordings_in(source)} - {""}
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(("file", "person"))
    for _, row in read_table(source / PEOPLE_FILE, ("file", "person")):
        file, suffix = row["file"], Path(row["file"]).suffix
        if suffix.lower() in suffixes:
            file = file.removesuffix(suffix) + ".jsonl"
        writer.writerow((file, row["person"]))
    write_whole(out / PEOPLE_FILE, text.getvalue().encode())
