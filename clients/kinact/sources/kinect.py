"""Frames from a Kinect v2, polled on a thread of their own."""

import logging
import threading
import time
from collections.abc import AsyncGenerator
from functools import partial
from typing import Any

from kinact.sources.kinect_sdk import Sensor, load_sdk
from kinact.sources.polling import Emit, Notify, polled_frames
from kinact_core.protocol.errors import NoKinect
from kinact_core.protocol.frames import Frame

_POLL_SECONDS = 0.004
_START_SECONDS = 8.0  # a sensor takes a few seconds to start
_SILENT_SECONDS = 1.0
logger = logging.getLogger("kinact")


def kinect_frames(notify: Notify = logger.warning) -> AsyncGenerator[Frame, None]:
    """Frames for ever, on the sensor's own clock. `notify` hears of unplugging and plugging in.

    Raises `NoKinect`, with the fix, if there is no Windows, no Runtime or no sensor.
    """
    return polled_frames(partial(_read_sensor, load_sdk()), notify)


def _read_sensor(sdk: Any, stop: threading.Event, emit: Emit) -> None:
    import comtypes

    comtypes.CoInitializeEx()
    sensor = Sensor(sdk)
    try:
        sensor.open()
        _poll(sensor, stop, emit)
    finally:
        sensor.close()
        comtypes.CoUninitialize()


def _poll(sensor: Sensor, stop: threading.Event, emit: Emit) -> None:
    """Health is judged by frames arriving: `Open` always succeeds, and `IsAvailable` lags."""
    last, started, silent = time.monotonic(), False, False
    while not stop.wait(_POLL_SECONDS):
        now = time.monotonic()
        if frame := sensor.poll():
            if silent:
                emit("the Kinect is back")
            emit(frame)
            last, started, silent = now, True, False
        elif not started and now - last > _START_SECONDS and not sensor.available:
            raise NoKinect(
                "no Kinect v2 was found; plug it into a USB 3 port, and its adapter into the mains"
            )
        elif not silent and now - last > (_SILENT_SECONDS if started else _START_SECONDS):
            silent = True
            emit(
                "the Kinect was unplugged, or has stopped; check its USB 3 and power cables. "
                "Waiting for it"
            )
