"""A video's skeletons, extracted once and kept beside it as `NAME.mp4.HASH.poses.jsonl`."""

import glob
import hashlib
from pathlib import Path

from kinact_core.recordings.folders import KEPT_SUFFIX
from kinact_core.recordings.formats.video import MIRRORED
from kinact_core.recordings.reading import OnWarning, read_frames
from kinact_core.recordings.writing import write_frames

_HASH_DIGITS = 10


def kept_skeletons(
    video: Path,
    layout: str | None = None,
    fps: float | None = None,
    on_warning: OnWarning | None = None,
) -> Path:
    """The recording of this video's skeletons. It is made now, unless it is there already.

    Its name has a hash of the video and of how it was read, so a change in either makes a new one.
    """
    with video.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(f"{layout == MIRRORED} {fps}".encode())
    kept = video.with_name(f"{video.name}.{digest.hexdigest()[:_HASH_DIGITS]}{KEPT_SUFFIX}")
    if not kept.exists():
        outdated = kept_beside(video)
        write_frames(kept, read_frames(video, layout, fps, on_warning))
        for path in outdated:
            path.unlink(missing_ok=True)
    return kept


def kept_beside(video: Path) -> list[Path]:
    return list(video.parent.glob(f"{glob.escape(video.name)}.{'?' * _HASH_DIGITS}{KEPT_SUFFIX}"))
