"""Frames from any webcam. Its pictures never leave this process."""

import logging
import threading
from collections.abc import AsyncGenerator
from functools import partial

from kinact.sources.polling import Emit, Notify, polled_frames
from kinact_core.camera.extra import require_extra
from kinact_core.protocol.frames import Frame

_WAIT_SECONDS = 0.2  # for a picture, before it looks whether it should stop
logger = logging.getLogger("kinact")


def camera_frames(
    number: int = 0, notify: Notify = logger.warning, *, mirrored: bool = False
) -> AsyncGenerator[Frame, None]:
    """Frames for ever, of one person. `notify` hears of unplugging, and of where to stand.

    `mirrored` says that the camera flips its pictures, as some virtual cameras do.
    Raises a `KinactError`, with the fix, if the camera or the pose estimator cannot be had.
    """
    require_extra()
    return polled_frames(partial(_estimate_poses, number, mirrored), notify)


def _estimate_poses(number: int, mirrored: bool, stop: threading.Event, emit: Emit) -> None:
    from kinact.sources.webcam import Webcam
    from kinact_core.camera.estimator import PoseEstimator

    with Webcam(number, emit) as webcam:
        estimator = PoseEstimator(mirrored=mirrored)
        told = None
        while not stop.is_set():
            if taken := webcam.newest(_WAIT_SECONDS):
                frame, _, hint = estimator.estimate(taken.picture, taken.t)
                if hint and hint is not told:
                    emit(hint.value)
                told = hint
                emit(frame)
