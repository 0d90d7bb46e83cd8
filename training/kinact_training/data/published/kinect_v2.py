"""The Kinect v2 sets, in the publishers' layouts: IntelliRehabDS and WMFT."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from kinact_core.protocol.errors import BadRecording
from kinact_core.recordings.labels import Span
from kinact_core.skeleton.joints import JOINTS, LEGS, Floats, indices
from kinact_training.data.examples import Example, files_of, frames_of

# By gesture number. The set's "left" gestures move the SDK's right joints; labels follow the SDK.
EXERCISES = (
    "elbow_flexion_right",
    "elbow_flexion_left",
    "shoulder_flexion_right",
    "shoulder_flexion_left",
    "shoulder_abduction_right",
    "shoulder_abduction_left",
    "shoulder_forward_elevation",
    "side_tap_right",
    "side_tap_left",
)
_JOINT = re.compile(r"\(\w+,(\w+),([^,]+),([^,]+),([^,]+),")  # its tracking state, x, y and z
_WRISTS = indices(["WristLeft", "WristRight"])
_MAX_CLIP_FRAMES = 400  # longer clips are left out

# Two clips were cut from one recording if the second starts this soon after the first.
_MAX_CUT_FRAMES = 15
_MAX_CUT_SECONDS = 1.0

# One arm is clearly the moving one if its wrist spreads this far, and this many times the other's.
_MOVING_ARM_METRES = 0.08
_MOVING_ARM_RATIO = 3

_LEGS_ALONE_EVERY = 5  # every fifth clip also lends its legs to an idle example

_WMFT_FPS = 30
_WMFT_FRAME_BYTES = 25 * 3 * 4


@dataclass
class _Clip:
    """One repetition, from `Subject_Date_Gesture_Repetition_Correctness_Position.txt`."""

    name: str
    person: str
    date: str
    label: str
    correct: bool
    numbers: Floats  # the recording's frame numbers
    times: Floats
    poses: Floats


def intellirehabds(folder: Path, wanted: Callable[[str], bool], training: bool) -> list[Example]:
    """Its clips of single repetitions, joined into the recordings that they were cut from."""
    files = [path for path in files_of(folder, "*.txt") if wanted(path.name.split("_")[0])]
    clips = [clip for clip in map(_read_clip, files) if len(clip.times) <= _MAX_CLIP_FRAMES]
    idle = []
    if training:
        for clip in clips:
            clip.label = _label_by_moving_arm(clip)
        lenders = clips[::_LEGS_ALONE_EVERY]
        idle = [_legs_alone(clip) for clip in lenders if "side_tap" not in clip.label]
    return [_joined(group) for group in _by_recording(clips)] + idle


def _read_clip(path: Path) -> _Clip:
    try:
        lines = [line for line in path.read_text(encoding="utf-8").splitlines()[1:] if line]
        numbers, _, milliseconds = np.array([line.split(",", 3)[:3] for line in lines], float).T
        joints = _JOINT.findall("".join(lines))
        positions = np.array([joint[1:] for joint in joints], float)
        positions[[joint[0] == "NotTracked" for joint in joints]] = np.nan
        person, date, gesture, _, correctness = path.stem.split("_")[:5]
        return _Clip(
            name=path.stem,
            person=person,
            date=date,
            label=EXERCISES[int(gesture)],
            correct=correctness == "1",
            numbers=numbers,
            times=milliseconds / 1000,
            poses=positions.reshape(len(lines), len(JOINTS), 3),
        )
    except (ValueError, IndexError):
        raise BadRecording(f"{path}: not a file of IntelliRehabDS's RawData folder") from None


def _label_by_moving_arm(clip: _Clip) -> str:
    """Some repetitions were done with the other arm than their name says."""
    if not clip.label.startswith(("elbow", "shoulder")) or clip.label.endswith("elevation"):
        return clip.label
    left, right = np.linalg.norm(np.nanstd(clip.poses[:, _WRISTS], axis=0), axis=1)
    if max(left, right) < max(_MOVING_ARM_RATIO * min(left, right), _MOVING_ARM_METRES):
        return clip.label
    exercise = clip.label.rpartition("_")[0]
    return f"{exercise}_left" if left > right else f"{exercise}_right"


def _by_recording(clips: list[_Clip]) -> list[list[_Clip]]:
    groups: list[list[_Clip]] = []
    for clip in sorted(clips, key=lambda clip: (clip.person, clip.date, clip.numbers[0])):
        if groups and _follows(clip, groups[-1][-1]):
            groups[-1].append(clip)
        else:
            groups.append([clip])
    return groups


def _follows(clip: _Clip, before: _Clip) -> bool:
    return bool(
        (clip.person, clip.date) == (before.person, before.date)
        and 0 <= clip.numbers[0] - before.numbers[-1] <= _MAX_CUT_FRAMES
        and 0 <= round(clip.times[0] - before.times[-1], 3) <= _MAX_CUT_SECONDS
    )


def _joined(clips: list[_Clip]) -> Example:
    times = np.concatenate([clip.times for clip in clips])
    poses = np.concatenate([clip.poses for clip in clips])
    is_new = np.diff(np.maximum.accumulate(times), prepend=-np.inf) > 0  # clips may share a frame
    spans = tuple(
        Span(float(clip.times[0]), float(clip.times[-1]), clip.label, correct=clip.correct)
        for clip in clips
    )
    frames = partial(frames_of, times[is_new], poses[is_new])
    return Example(clips[0].name, frames, spans, person=clips[0].person)


def _legs_alone(clip: _Clip) -> Example:
    """A still body on the clip's legs. Seated legs jump about in a sensor, which is no side tap."""
    poses = np.repeat(clip.poses[:1], len(clip.poses), axis=0)
    poses[:, LEGS] = clip.poses[:, LEGS]
    return Example(f"{clip.name} legs", partial(frames_of, clip.times, poses), person=clip.person)


def wmft(folder: Path, wanted: Callable[[str], bool], training: bool) -> Iterator[Example]:
    """Table-top arm tasks, as idle."""
    for path in files_of(folder, "*.bin"):
        number = re.search(r"\d+", path.name)
        if not number or path.stat().st_size % _WMFT_FRAME_BYTES:
            raise BadRecording(f"{path}: expected SNN_*.bin, with 25 × 3 float32 a frame")
        person = str(int(number[0]))
        if wanted(person):
            poses = np.fromfile(path, "<f4").reshape(-1, len(JOINTS), 3).astype(float)
            times = np.arange(len(poses)) / _WMFT_FPS
            yield Example(path.stem, partial(frames_of, times, poses), person=person)
