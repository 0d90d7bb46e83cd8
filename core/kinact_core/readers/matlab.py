"""MATLAB files: UTD-MHAD, SYSU-3D, ChaLearn 2013, or any array that is shaped like a skeleton."""

import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from kinact_core.errors import BadRecording
from kinact_core.readers.arrays import array_readings, whole_reading
from kinact_core.readers.rows import Reading

_MAX_BYTES = 256 << 20  # unpacked; the file is read whole
_HEADER, _COMPRESSED = 128, 15
_UTD_ROWS = [3, 2, 1, 0, *range(4, 20)]  # it lists the spine from the head down
_UTD_FPS = 19  # from how long its actions take; the publisher says 30


def readings(path: Path) -> list[Reading]:
    variables = read_variables(path)
    try:
        if "d_skel" in variables:
            poses = variables["d_skel"].reshape(20, 3, -1).transpose(2, 0, 1)[:, None, _UTD_ROWS]
            return [whole_reading("mat:utd", poses.astype(float), _UTD_FPS)]
        if "Video" in variables:
            video = variables["Video"]
            frames = [frame.Skeleton.WorldPosition for frame in np.atleast_1d(video.Frames)]
            poses = np.array(frames, float).reshape(len(frames), 1, 20, 3)
            return [whole_reading("mat:chalearn", poses, min(max(float(video.FrameRate), 1), 1e3))]
    except (AttributeError, TypeError, ValueError) as error:
        raise BadRecording(f"d_skel or Video is not as its data set has it ({error})") from None
    found = [
        reading
        for name, value in variables.items()
        if isinstance(value, np.ndarray)
        for reading in array_readings(value, f"mat:{name.lower()}")
    ]
    if not found:
        raise BadRecording("it has no variable that is shaped like (frames, 25 or 20, 3)")
    return found


def read_variables(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat  # slow to import, and only this layout needs it

    try:
        if _unpacked_size(path) <= _MAX_BYTES:
            return dict(
                loadmat(str(path), appendmat=False, squeeze_me=True, struct_as_record=False)
            )
    except NotImplementedError:
        raise BadRecording("it is a MATLAB 7.3 file; save it with -v7") from None
    except Exception as error:  # scipy raises a dozen kinds for a damaged file
        raise BadRecording(f"not a readable MATLAB file ({error})") from None
    raise BadRecording(f"a MATLAB file may unpack to at most {_MAX_BYTES} bytes")


def _unpacked_size(path: Path) -> int:
    """Each variable's own tag gives its size, even where the variable is compressed."""
    total = 0
    with path.open("rb") as file:
        order = "<" if file.read(_HEADER).endswith(b"IM") else ">"
        while total <= _MAX_BYTES and len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(order + "II", tag)
            end = file.tell() + size
            if kind == _COMPRESSED:
                tag = zlib.decompressobj().decompress(file.read(min(size, 4096)), 8)
            total += struct.unpack(order + "II", tag)[1] + 1024
            file.seek(end)
    return total
