"""`python fake_webcam.py ARGUMENTS` runs the command, with one faked camera in place of the real.

The folder in FAKE_WEBCAM controls it. The camera shows `clip.mp4` in real time, and then stays at
its last picture. While a file `unplugged` or `in_use` is there, it fails as a V4L2 device does.
"""

import os
import time
from bisect import bisect_right
from pathlib import Path

import cv2
import cv2_enumerate_cameras
from cv2_enumerate_cameras import CameraInfo

from videos import pictures_of

FOLDER = Path(os.environ["FAKE_WEBCAM"])
FPS = 15
BUFFERS = 4  # a driver keeps this many pictures for a reader that is late


class VideoCapture:
    pictures = None
    started_at = None

    def __init__(self, number, interface):
        self.is_open = number == 0 and not self._has("unplugged") and not self._has("in_use")
        VideoCapture.pictures = VideoCapture.pictures or pictures_of(FOLDER / "clip.mp4", fps=FPS)
        VideoCapture.started_at = VideoCapture.started_at or time.monotonic()
        self.due = time.monotonic()

    def isOpened(self):
        return self.is_open

    def set(self, setting, value):
        return self.is_open

    def read(self):
        self.is_open = self.is_open and not self._has("unplugged")
        if not self.is_open:
            return False, None
        self.due = max(self.due + 1 / FPS, time.monotonic() - BUFFERS / FPS)
        time.sleep(max(self.due - time.monotonic(), 0))
        at = bisect_right(self.pictures, self.due - self.started_at, key=lambda pair: pair[0])
        return True, self.pictures[at - 1][1][..., ::-1].copy()

    def release(self):
        self.is_open = False

    def _has(self, name):
        return (FOLDER / name).exists()


def enumerate_cameras(interface):
    if (FOLDER / "unplugged").exists():
        return []
    return [CameraInfo(0, "Desk camera", str(FOLDER / "video0"), None, None, interface)]


if __name__ == "__main__":
    cv2.VideoCapture = VideoCapture
    cv2_enumerate_cameras.enumerate_cameras = enumerate_cameras
    from kinact_cli.main import main

    main()
