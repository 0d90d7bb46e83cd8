"""A recording as arrays, and as the bytes that the page plays. Worker processes run this."""

import json
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinact_core.camera.kept import kept_skeletons
from kinact_core.protocol.errors import BadRecording, TooLarge
from kinact_core.protocol.frames import Frame
from kinact_core.recordings.folders import is_named_as_video
from kinact_core.recordings.reading import NOBODY, read_frames
from kinact_core.skeleton.joints import JOINTS, Floats
from kinact_server.studio.data.folder import version_of

MAX_POSES = 1_000_000  # nine hours of one person
_MISSING = -32768  # in place of millimetres
_MAX_METRES = 32.0


class Track(NamedTuple):
    body: str | None  # None if there is never more than one, whatever their ids
    times: Floats  # rising
    poses: Floats  # (frames, 25, 3), with NaN for what is missing


class Loaded(NamedTuple):
    tracks: list[Track]
    warnings: list[str]


def tracks_of(frames: Iterable[Frame]) -> list[Track]:
    times, joints = array("d"), array("f")
    rows_of: defaultdict[str, list[int]] = defaultdict(list)
    several = False
    for frame in frames:
        bodies = [body for body in frame.bodies if body.has_joints()]
        several = several or len(bodies) > 1
        for body in bodies:
            rows_of[body.id].append(len(times))
            times.append(frame.t)
            joints.frombytes(body.pose().astype(np.float32).tobytes())
        if len(times) > MAX_POSES:
            raise TooLarge(f"it has over {MAX_POSES:,} poses; cut it into parts")
    if not times:
        raise BadRecording(NOBODY)
    poses = np.frombuffer(joints, np.float32).reshape(-1, len(JOINTS), 3)
    poses[~poses.any(axis=-1) | ~(np.abs(poses) < _MAX_METRES).all(axis=-1)] = np.nan

    def track(body: str | None, rows: Iterable[int]) -> Track:
        own = np.fromiter(rows, int)
        rising, firsts = np.unique(np.asarray(times)[own], return_index=True)
        return Track(body, rising, poses[own[firsts]])

    if several:
        return [track(body, rows) for body, rows in rows_of.items()]
    return [track(None, range(len(times)))]


def load(path: Path) -> Loaded:
    return _load(path, version_of(path))


@lru_cache(maxsize=2)
def _load(path: Path, version: str) -> Loaded:
    warnings: list[str] = []
    if is_named_as_video(path):
        path = kept_skeletons(path, on_warning=warnings.append)
    return Loaded(tracks_of(read_frames(path, on_warning=warnings.append)), warnings)


def check(path: Path) -> None:
    """Raises the cause if it cannot be read."""
    load(path)


def playback(path: Path) -> bytes:
    """An hour is 17 MB this way, and ten times that as JSON.

    All is little-endian: the header's length as a uint32, the header as JSON, every track's times
    as float64, and then every track's poses as int16 millimetres.
    """
    tracks, warnings = load(path)
    bodies = [{"id": track.body, "frames": len(track.times)} for track in tracks]
    header = json.dumps({"bodies": bodies, "warnings": warnings}).encode()
    header += b" " * (-(4 + len(header)) % 8)  # a browser reads float64 only at multiples of 8
    times = [track.times.astype("<f8").tobytes() for track in tracks]
    poses = [
        np.nan_to_num((1000 * track.poses).round(), nan=_MISSING).astype("<i2").tobytes()
        for track in tracks
    ]
    return b"".join([struct.pack("<I", len(header)), header, *times, *poses])
