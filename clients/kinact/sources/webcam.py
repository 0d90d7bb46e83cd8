"""A webcam by way of OpenCV. It is read without pause, so its newest picture is never stale."""

import os
import sys
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Self

import cv2
import numpy as np
from cv2_enumerate_cameras import enumerate_cameras

from kinact_core.camera.blazepose import Picture
from kinact_core.protocol.errors import NoCamera

_WIDTH, _HEIGHT, _FPS = 640, 480, 30  # wishes; a camera gives the nearest that it has
_START_SECONDS = 3.0  # the first readings of a camera may fail
_RETRY_SECONDS = 0.1
_REOPEN_SECONDS = 0.5
_CLOSE_SECONDS = 2.0

# Each system numbers its cameras for one interface of OpenCV, and has its own place to allow them.
_INTERFACE, _HOW_TO_ALLOW = {
    "win32": (cv2.CAP_DSHOW, "allow desktop apps in Settings, Privacy & security, Camera"),
    "darwin": (
        cv2.CAP_AVFOUNDATION,
        "allow your terminal in System Settings, Privacy & Security, Camera",
    ),
}.get(sys.platform, (cv2.CAP_V4L2, None))


class Taken(NamedTuple):
    picture: Picture
    t: float  # seconds since the camera was opened


class Webcam:
    """Making one raises `NoCamera`, with the fix. Later it waits for one that was unplugged."""

    def __init__(self, number: int, notify: Callable[[str], object]) -> None:
        self._number = number
        self._notify = notify
        self._closing = threading.Event()
        self._arrived = threading.Condition()
        self._newest: Taken | None = None
        self._capture = _open(number)
        self._opened_at = time.monotonic()
        self._thread = threading.Thread(target=self._keep_reading, name="webcam", daemon=True)
        self._thread.start()

    def newest(self, timeout: float) -> Taken | None:
        """No picture is given twice, and those that were not asked for in time are dropped."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest, timeout)
            taken, self._newest = self._newest, None
        return taken

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)

    def _keep_reading(self) -> None:
        while not self._closing.is_set():
            was_read, blue_green_red = self._capture.read()
            if not was_read:
                self._reopen()
                continue
            t = round(time.monotonic() - self._opened_at, 6)
            picture = np.asarray(cv2.cvtColor(blue_green_red, cv2.COLOR_BGR2RGB), np.uint8)
            with self._arrived:
                self._newest = Taken(picture, t)
                self._arrived.notify()
        self._capture.release()

    def _reopen(self) -> None:
        self._capture.release()
        self._notify("the camera was unplugged, or has stopped; check its cable. Waiting for it")
        while not self._closing.wait(_REOPEN_SECONDS):
            try:
                self._capture = _open(self._number)
            except NoCamera:
                continue
            self._notify("the camera is back")
            return


def _open(number: int) -> cv2.VideoCapture:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # our errors say it better
    cameras = {camera.index: camera for camera in enumerate_cameras(_INTERFACE)}
    if number not in cameras:
        others = "; ".join(f"{index} is {each.name}" for index, each in sorted(cameras.items()))
        raise NoCamera(
            f"there is no camera {number}; of those that there are, {others}"
            if others
            else "no camera was found; plug one in"
        )
    name, device = f"camera {number} ({cameras[number].name})", str(cameras[number].path)
    if _HOW_TO_ALLOW is None and not os.access(device, os.R_OK | os.W_OK):
        raise NoCamera(
            f"{name} is forbidden to this user; run `sudo usermod -aG video $USER` and log in again"
        )

    capture = cv2.VideoCapture(number, _INTERFACE)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, _WIDTH)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, _HEIGHT)
    capture.set(cv2.CAP_PROP_FPS, _FPS)
    give_up = time.monotonic() + _START_SECONDS
    while capture.isOpened() and time.monotonic() < give_up:
        if capture.read()[0]:
            return capture
        time.sleep(_RETRY_SECONDS)
    capture.release()
    close_it = "close the program or the browser tab that has it"
    if _HOW_TO_ALLOW is None:
        raise NoCamera(f"{name} is in use; {close_it}")
    raise NoCamera(f"{name} is in use or forbidden; {close_it}, or {_HOW_TO_ALLOW}")
