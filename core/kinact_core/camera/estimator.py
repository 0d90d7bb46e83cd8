"""The one pose estimator, which serves cameras, videos and the page.

picture → the person's crop → 33 landmarks → a body in metres
          following.py        blazepose.py   lifting.py
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from kinact_core.camera.blazepose import BlazePose, Picture
from kinact_core.camera.following import Follower
from kinact_core.camera.hints import Hint, Hints
from kinact_core.camera.lifting import Lifter
from kinact_core.camera.weights import fetch_weights
from kinact_core.protocol.frames import Frame
from kinact_core.skeleton.joints import Floats
from kinact_core.skeleton.trackers import MEDIAPIPE

_BODY_ID = "1"
_LEFT_TO_RIGHT = 1  # OpenCV's code for that flip
_FORGETTING_SECONDS = 1.0  # out of view, after which a person's distance and lean are guessed anew


class Estimate(NamedTuple):
    frame: Frame  # with one body or none
    places: Floats | None  # (25, 2): each joint as shares of the picture's width and height
    hint: Hint | None


class PoseEstimator:
    """For one camera or video, whose pictures it must be given in order. It keeps none of them.

    estimator = PoseEstimator()
    frame = estimator.estimate(picture, t).frame
    """

    def __init__(self, *, mirrored: bool = False) -> None:
        """`mirrored` pictures are flipped back, so that left and right are the person's own."""
        self._mirrored = mirrored
        self._follower = Follower(BlazePose(fetch_weights()))
        self._lifter = Lifter()
        self._hints = Hints()
        self._seen_at = -math.inf

    def estimate(self, picture: Picture, t: float) -> Estimate:
        """`picture` is (rows, columns, 3) bytes of red, green and blue."""
        if self._mirrored:
            picture = np.asarray(cv2.flip(picture, _LEFT_TO_RIGHT), np.uint8)
        landmarks = self._follower.find(picture, t)
        if landmarks is None:
            return Estimate(Frame(t, []), None, self._hints.update(None, t))
        if t - self._seen_at > _FORGETTING_SECONDS:
            self._lifter = Lifter()
        self._seen_at = t
        rows, columns = picture.shape[:2]
        size = np.array([columns, rows], float)
        body = self._lifter.body(_BODY_ID, landmarks, size, t)
        places = MEDIAPIPE.kinect_joints(landmarks.points / size)
        return Estimate(Frame(t, [body]), places, self._hints.update(places, t))
