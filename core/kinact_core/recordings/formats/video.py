"""A video as a recording. The pose estimator is loaded only when one is read."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from kinact_core.camera.extra import require_extra
from kinact_core.progress import video_progress
from kinact_core.protocol.frames import Frame
from kinact_core.recordings.rows import Note

VIDEO, MIRRORED = "video", "video:mirrored"  # its layouts
SUFFIXES = (".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".wmv")

_SIGNATURE = re.compile(
    rb"""
    ....(ftyp(?!heic|heix|mif1|avif)|moov) | \0...(mdat|wide|free)  # MP4 and QuickTime; no photo
    | RIFF....AVI | \x1aE\xdf\xa3 | 0&\xb2\x75                      # AVI, Matroska and WebM, WMV
    """,
    re.DOTALL | re.VERBOSE,
)
_SIGNATURE_BYTES = 16


def is_video(path: Path) -> bool:
    """By its content, since an upload has no name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(_SIGNATURE_BYTES)))


def read_video(path: Path, notes: list[Note], mirrored: bool, fps: float | None) -> Iterator[Frame]:
    require_extra()
    from kinact_core.camera.estimator import PoseEstimator
    from kinact_core.camera.pictures import Video, open_container

    with open_container(path) as container:
        video = Video(container, fps)
        estimator = PoseEstimator(mirrored=mirrored)
        assumed = "it is mirrored" if mirrored else "it is not mirrored; --mirrored says that it is"
        notes.append(Note(f"one person's pose, estimated; {assumed}", is_warning=False))
        frames = (estimator.estimate(picture, t).frame for t, picture in video.pictures())
        yield from _with_progress(frames, path.name, video.seconds)
    if video.damage:
        notes.append(Note(video.damage))


def _with_progress(frames: Iterable[Frame], name: str, seconds: float) -> Iterator[Frame]:
    """It is counted in seconds of the video, since a file may not say how many pictures it has."""
    each_second = groupby(frames, key=lambda frame: int(frame.t))
    for _, own in video_progress.get()(each_second, f"Finding poses in {name}", math.ceil(seconds)):
        yield from own
