"""Which videos of a data folder are trained on.

People keep videos beside their recordings just to look at. Those must not stop a training, and
their folder's name must not become an action.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from kinact_core.camera.kept import kept_beside, kept_skeletons
from kinact_core.protocol.errors import BadRecording, NoPoseEstimator, TooLarge, WriteFailed
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.folders import DataFile, beside_their_recordings, is_named_as_video
from kinact_core.recordings.labels import label_key, labels_path
from kinact_core.recordings.reading import OnWarning, inspect

_NO_ACTIONS = {"video", "videos", "movies", "footage", "rgb", "color", "colour", "raw", "media"}


def usable_videos(
    folder: Path,
    files: list[DataFile],
    *,
    layout: str | None,
    fps: float | None,
    on_warning: OnWarning,
) -> dict[Path, Path]:
    """Each video among `files` that is used, and the file to read its frames from.

    `on_warning` hears why each other is passed over.
    """
    reasons = dict(_unwanted(folder, files))
    sources = {}
    why_no_estimator = None  # remembered, since each attempt to fetch its weights may take long
    for video, *_ in files:
        if video in reasons or not is_named_as_video(video):
            continue
        if why_no_estimator and not kept_beside(video):
            reasons[video] = why_no_estimator
            continue
        try:
            sources[video] = _skeletons_of(video, layout, fps, on_warning)
        except NoPoseEstimator as error:
            reasons[video] = why_no_estimator = str(error)
        except (BadRecording, TooLarge) as error:
            reasons[video] = str(error)
    for video, reason in sorted(reasons.items()):
        on_warning(f"{video.relative_to(folder).as_posix()} is passed over: {reason}")
    return sources


def _skeletons_of(
    video: Path, layout: str | None, fps: float | None, on_warning: OnWarning
) -> Path:
    try:
        kept = kept_skeletons(video, layout, fps, lambda text: on_warning(f"{video.name}: {text}"))
    except WriteFailed:  # the folder is read-only, so each reading estimates the poses anew
        return video
    if not inspect(kept)["bodies"]:
        raise BadRecording("nobody is in it")
    return kept


def _unwanted(folder: Path, files: list[DataFile]) -> Iterator[tuple[Path, str]]:
    beside = beside_their_recordings([file.path for file in files])
    recordings = [file for file in files if not is_named_as_video(file.path)]
    by_stem = {file.path.stem.casefold(): file.path for file in recordings if file.labels_file}
    clips = Counter(label_key(file.clip_label or "") for file in files)
    for video, labels_file, clip_label, _ in files:
        action = label_key(clip_label or "")
        namesake = None if video.stem.isdecimal() else by_stem.get(video.stem.casefold())
        if video in beside:
            yield video, f"it lies beside its recording, {beside[video].name}"
        elif labels_file or action == IDLE or not is_named_as_video(video):
            continue
        elif not action or action in _NO_ACTIONS:
            yield video, f"it has no label; write {labels_path(video).name}, or put it in LABEL/"
        elif namesake:
            yield video, f"it is named like {namesake.relative_to(folder).as_posix()}"
        elif clips[action] == 1 and recordings:
            yield video, f"it would be the only take of {action!r}"
