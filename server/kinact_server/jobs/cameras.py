"""The pose estimator of each page's camera, in a process of its own. It keeps no picture."""

import asyncio
import math
import os
import struct
from collections.abc import AsyncIterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING

from kinact_core.camera.extra import require_extra
from kinact_core.protocol.errors import BadMessage, Busy, TooLarge, Unavailable
from kinact_core.protocol.frames import frame_message
from kinact_core.protocol.messages import encode
from kinact_server.jobs.process import WorkerProcess

if TYPE_CHECKING:
    from kinact_core.camera.estimator import PoseEstimator

MAX_PICTURE_BYTES = 512 * 1024
_TIME = struct.Struct("<d")  # seconds, in front of each JPEG
_NICENESS = 5  # behind the skeleton streams, and ahead of uploads
_PLACE_DECIMALS = 4


class Camera:
    def __init__(self, process: WorkerProcess) -> None:
        self._process = process

    async def answer(self, message: bytes) -> str:
        """The `pose` message for one picture."""
        if len(message) > MAX_PICTURE_BYTES:
            raise TooLarge(f"picture: over the limit of {MAX_PICTURE_BYTES // 1024} KiB")
        if len(message) <= _TIME.size or not math.isfinite(t := _TIME.unpack_from(message)[0]):
            raise BadMessage("picture: expected a binary message: its time as 8 bytes, and a JPEG")
        return await self._process.call(_estimate, message[_TIME.size :], t)


class Cameras:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._in_use = 0

    @asynccontextmanager
    async def start(self) -> AsyncIterator[Camera]:
        require_extra()
        if self._in_use >= self._limit:
            raise Busy(f"the server has its limit of {self._limit} cameras at once")
        self._in_use += 1
        process = WorkerProcess(prepare=_lower_priority)
        try:
            await process.call(_warm_up)
            yield Camera(process)
        except BrokenProcessPool:
            raise Unavailable("the process that estimates poses died; try again") from None
        finally:
            self._in_use -= 1
            await asyncio.to_thread(process.stop)


# The rest runs in the camera's process.


def _lower_priority() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


@cache
def _estimator() -> "PoseEstimator":
    from kinact_core.camera.estimator import PoseEstimator

    return PoseEstimator()


def _warm_up() -> None:
    _estimator()


def _estimate(jpeg: bytes, t: float) -> str:
    from kinact_core.camera.pictures import decode_jpeg

    frame, places, hint = _estimator().estimate(decode_jpeg(jpeg), t)
    return encode(
        {
            "type": "pose",
            "frame": frame_message(frame),
            "places": None if places is None else places.round(_PLACE_DECIMALS).tolist(),
            "hint": hint and {"code": hint.name.lower(), "message": hint.value},
        }
    )
