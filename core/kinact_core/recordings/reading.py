"""Recordings on disk. The command line, REST and training all read through `open_recording`.

file → a format's tables → Kinect joints → metres, upright → bodies told apart → seconds
       formats/            skeleton/       space/            shared_ids.py       clock.py
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from kinact_core.protocol.errors import BadRecording, BadRequest
from kinact_core.protocol.frames import Body, Frame
from kinact_core.recordings.clock import to_frames
from kinact_core.recordings.formats.layouts import FOREIGN, OWN, detect_layout
from kinact_core.recordings.formats.video import MIRRORED, VIDEO, is_video, read_video
from kinact_core.recordings.rows import Note, Row, Table
from kinact_core.recordings.shared_ids import told_apart
from kinact_core.recordings.space.anatomy import NotABody
from kinact_core.recordings.space.conversion import Conversion, find_conversion
from kinact_core.skeleton.trackers import Skeleton

OnWarning = Callable[[str], object]

NOBODY = "nobody is in it: no frame has a body"
_CLEARLY_WORSE = 0.08  # a reading whose misfit is this much more than the best one's is wrong


class Recording(NamedTuple):
    layout: str
    notes: list[Note]  # complete once all frames have been read
    frames: Iterator[Frame]  # read one at a time, so a fault further on is raised from here


class Inspection(TypedDict):
    layout: str
    frames: int
    bodies: int
    joints: int
    seconds: float
    assumed: list[str]


def open_recording(
    path: str | Path, layout: str | None = None, fps: float | None = None
) -> Recording:
    """The layout is told from the content, unless given. `fps` replaces the file's clock.

    An error names the place and the cause, but not the file, which an upload does not have.
    """
    path, layout = Path(path), (layout or "").lower()
    family, _, variant = layout.partition(":")
    known = [*OWN, *FOREIGN, VIDEO, MIRRORED]
    if layout and not (layout in known or family in FOREIGN):
        raise BadRequest(f"layout: expected one of {', '.join(known)}, got {layout!r}")
    if fps is not None and not 1 <= fps <= 1000:
        raise BadRequest(f"fps: expected 1 to 1000, got {fps:g}")
    with _plain_errors():
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise BadRecording("it is a pipe or a device; save it as a file first")
        if is_video(path):
            return _video_recording(path, layout == MIRRORED, fps)
        if family == VIDEO:  # as for a folder that has both kinds
            recording = open_recording(path, None, fps)
            recording.notes.append(Note("it is no video, so it is read as it is, not mirrored"))
            return recording
        family = family or detect_layout(path)
        if family in OWN:
            return _own_recording(path, family, fps)
        tables = FOREIGN[family](path)
        return _foreign_recording(_named(tables, layout) if variant else tables, fps)


def read_frames(
    path: str | Path,
    layout: str | None = None,
    fps: float | None = None,
    on_warning: OnWarning | None = None,
) -> Iterator[Frame]:
    """The frames of a recording in any layout, one at a time.

    After the last, `on_warning` is told of each guess and each left-out row that can change a
    result.
    """
    recording = open_recording(path, layout, fps)
    yield from recording.frames
    for note in recording.notes:
        if on_warning and note.is_warning:
            on_warning(note.text)


def read_named(
    path: Path,
    layout: str | None = None,
    fps: float | None = None,
    on_warning: OnWarning | None = None,
) -> Iterator[Frame]:
    """`read_frames`, with the file's name in its errors."""
    try:
        yield from read_frames(path, layout, fps, on_warning)
    except BadRecording as error:
        raise BadRecording(f"{path}: {error}") from None


def inspect(path: Path, layout: str | None = None, fps: float | None = None) -> Inspection:
    """`bodies` is the most at once, and `joints` how many ever have a position."""
    recording = open_recording(path, layout, fps)
    frames, bodies, joints, seconds, last = 0, 0, 0, 0.0, math.inf
    seen: dict[int, NDArray[np.bool]] = {}
    for t, own in recording.frames:
        frames, bodies, seconds = frames + 1, max(bodies, len(own)), seconds + max(t - last, 0)
        last = t
        for body in own:
            if joints < (size := len(body.joints)):
                seen[size] = np.isfinite(body.joints[:, 0]) | seen.get(size, False)
                joints = max(joints, int(np.count_nonzero(seen[size])))
    return {
        "layout": recording.layout,
        "frames": frames,
        "bodies": bodies,
        "joints": joints,
        "seconds": round(seconds, 5),
        "assumed": [note.text for note in recording.notes],
    }


def _own_recording(path: Path, layout: str, fps: float | None) -> Recording:
    notes: list[Note] = []
    frames = OWN[layout](path, notes)
    if fps:
        frames = to_frames((Row(bodies, t) for t, bodies in frames), notes, given_fps=fps)
    return Recording(layout, notes, _checked(frames, notes))


def _video_recording(path: Path, mirrored: bool, fps: float | None) -> Recording:
    notes: list[Note] = []
    frames = read_video(path, notes, mirrored, fps)
    return Recording(MIRRORED if mirrored else VIDEO, notes, _checked(frames, notes))


def _named(tables: list[Table], layout: str) -> list[Table]:
    names = [table.layout for table in tables]
    if layout not in names:
        raise BadRecording(f"it cannot be read as {layout}, only as {' or '.join(names)}")
    return [tables[names.index(layout)]]


def _foreign_recording(tables: list[Table], fps: float | None) -> Recording:
    table, conversion = _the_one_that_fits(tables)
    notes = [*table.notes, *conversion.notes]
    rows = _with_kinect_joints(table, notes)
    if conversion.matrix is not None:
        rows = (row._replace(bodies=list(map(conversion.apply, row.bodies))) for row in rows)
    if conversion.offset is None:  # otherwise the bodies have no place to be told apart by
        rows = told_apart(rows, notes)
    frames = to_frames(rows, notes, table.time_unit, table.fps, fps)
    return Recording(table.layout, notes, _checked(frames, notes))


def _the_one_that_fits(tables: list[Table]) -> tuple[Table, Conversion]:
    fitting, faults = [], []
    empty = None
    for table in tables:
        bodies = (body for row in _with_kinect_joints(table, []) for body in row.bodies)
        try:
            conversion = find_conversion(bodies, table.skeleton)
        except BadRecording as error:
            is_placed = table.place and isinstance(error, NotABody)
            faults.append(f"{table.place}: {error}" if is_placed else str(error))
        else:
            if conversion is not None:
                fitting.append((table, Conversion() if table.in_camera_space else conversion))
            elif table is tables[0]:  # a later one may be columns of zeros, such as velocities
                empty = table
    if not fitting:
        if empty:
            return empty, Conversion()
        raise BadRecording(faults[0])
    limit = min(conversion.misfit for _, conversion in fitting) + _CLEARLY_WORSE
    best = [(table, conversion) for table, conversion in fitting if conversion.misfit < limit]
    if len(best) > 1:
        layouts = tuple(table.layout for table, _ in best)
        choices = " or ".join(f"--layout {layout}" for layout in layouts)
        ambiguous = BadRecording(f"more than one reading gives a human body; choose {choices}")
        ambiguous.layouts = layouts
        raise ambiguous
    return best[0]


def _with_kinect_joints(table: Table, notes: list[Note]) -> Iterator[Row]:
    rows = table.rows(notes)
    if table.skeleton.is_kinect:
        return rows
    return (
        row._replace(bodies=[_as_kinect(body, table.skeleton) for body in row.bodies])
        for row in rows
    )


def _as_kinect(body: Body, skeleton: Skeleton) -> Body:
    states = skeleton.kinect_states(body.states) if body.states else None
    return Body(body.id, skeleton.kinect_joints(body.joints), states)


def _checked(frames: Iterable[Frame], notes: list[Note]) -> Iterator[Frame]:
    frame, has_body = None, False
    with _plain_errors():
        for frame in frames:
            has_body = has_body or any(body.has_joints() for body in frame.bodies)
            yield frame
    if frame is None:
        raise BadRecording("the recording has no frames")
    if not has_body:
        notes.append(Note(NOBODY))


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadRecording(error.strerror) from None
    except UnicodeError as error:
        raise BadRecording(f"its text is damaged ({error})") from None
