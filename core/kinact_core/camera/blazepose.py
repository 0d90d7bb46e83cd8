"""Google's BlazePose on LiteRT: one network finds people, and another their 33 landmarks.

See Bazarevsky and others, "BlazePose: On-device Real-time Body Pose tracking", 2020. A picture is
(rows, columns, 3) bytes of red, green and blue, and a point in it is (x, y) in pixels.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from kinact_core.camera.weights import DETECTOR_FILE, LANDMARKS_FILE
from kinact_core.skeleton.joints import Floats

Picture = NDArray[np.uint8]

LANDMARKS = 33
_DETECTOR_PIXELS = 224
_ANCHOR_GRIDS = ((28, 2), (14, 2), (7, 6))  # cells a side, and anchors a cell
_DETECTED_HIPS, _DETECTED_TOP = slice(4, 6), slice(6, 8)  # among an anchor's 12 outputs
_SAME_PERSON_RADII = 0.4  # guesses whose hips are this close are of one person
_CROP_PIXELS = 256
_CROP_MARGIN = 1.25
_NEXT_HIPS, _NEXT_TOP = 33, 34  # two further landmarks, which say where to look next
_HEAT_MAP_CELLS = 64
_HEAT_WINDOW = np.arange(-3, 4)  # cells around a landmark
_CLEAR_HEAT = 0.5
_STANDARD_ERROR = 2


class Crop(NamedTuple):
    """A square of the picture that holds one person, hips in the middle and head up."""

    hips: Floats  # (2,)
    top: Floats  # (2,): a point above the head

    @property
    def radius(self) -> float:
        return math.dist(self.hips, self.top)

    @property
    def turn(self) -> Floats:
        """(2, 2): from directions in the crop to directions in the picture."""
        down_x, down_y = (self.hips - self.top) / self.radius
        return np.array([[down_y, down_x], [-down_x, down_y]])

    def to_picture(self) -> Floats:
        """(2, 3): the affine map from the crop's pixels to the picture's."""
        linear = self.turn * (2 * _CROP_MARGIN * self.radius / _CROP_PIXELS)
        return np.column_stack([linear, self.hips - linear.sum(axis=1) * _CROP_PIXELS / 2])


class Landmarks(NamedTuple):
    presence: float  # how sure the network is that the crop holds a person
    points: Floats  # (33, 2) in the picture, or beyond its edge
    world: Floats  # (33, 3): metres from the hips, with x to the right, y down and z away
    visibility: Floats  # (33,) from 0 to 1
    next_crop: Crop


class BlazePose:
    """Both networks, on one thread. It remembers nothing from one picture to the next."""

    def __init__(self, folder: Path) -> None:
        self.detector = _Network(folder / DETECTOR_FILE)
        self.landmarker = _Network(folder / LANDMARKS_FILE)
        self._anchors = _anchors()

    def detect(self, picture: Picture, min_score: float) -> list[Crop]:
        """A crop for each person."""
        rows, columns = picture.shape[:2]
        side = max(rows, columns)
        corner = np.array([columns - side, rows - side]) / 2
        linear = np.eye(2) * side / _DETECTOR_PIXELS
        square = _cut_out(picture, np.column_stack([linear, corner]), _DETECTOR_PIXELS)
        outputs, logits = self.detector(square * np.float32(2 / 255) - 1)
        scores = _sigmoid(logits[:, 0])
        found = np.flatnonzero(scores > min_score)

        def point(at: int, which: slice) -> Floats:
            shares: Floats = self._anchors[at] + outputs[at, which] / _DETECTOR_PIXELS
            return np.asarray(corner + side * shares)

        crops: list[Crop] = []
        for at in found[np.argsort(-scores[found])]:
            hips = point(at, _DETECTED_HIPS)
            if all(math.dist(hips, each.hips) > _SAME_PERSON_RADII * each.radius for each in crops):
                crops.append(Crop(hips, point(at, _DETECTED_TOP)))
        return crops

    def landmarks(self, picture: Picture, crop: Crop) -> Landmarks:
        to_picture = crop.to_picture()
        square = _cut_out(picture, to_picture, _CROP_PIXELS)
        outputs, presence, _, heat_maps, world = self.landmarker(square * np.float32(1 / 255))
        outputs = outputs.reshape(-1, 5)  # x, y, z, visibility and presence
        points = _refined(outputs[:, :2], heat_maps) @ to_picture[:, :2].T + to_picture[:, 2]
        world = world.reshape(-1, 3)[:LANDMARKS].astype(np.float64)
        world[:, :2] = world[:, :2] @ crop.turn.T
        return Landmarks(
            presence=float(presence[0]),
            points=points[:LANDMARKS],
            world=world,
            visibility=_sigmoid(outputs[:LANDMARKS, 3]),
            next_crop=Crop(points[_NEXT_HIPS], points[_NEXT_TOP]),
        )


class _Network:
    def __init__(self, path: Path) -> None:
        with _without_native_log():
            self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, square: Floats) -> list[Floats]:
        self._interpreter.set_tensor(self._input, square[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@contextmanager
def _without_native_log() -> Iterator[None]:
    """LiteRT announces itself on standard error, and has no setting against that."""
    standard_error = os.dup(_STANDARD_ERROR)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
    try:
        yield
    finally:
        os.dup2(standard_error, _STANDARD_ERROR)
        os.close(standard_error)


def _anchors() -> Floats:
    """(2254, 2): where each of the detector's guesses starts from, as shares of its square."""
    grids = []
    for cells, per_cell in _ANCHOR_GRIDS:
        middles = (np.arange(cells) + 0.5) / cells
        grid = np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2)
        grids.append(grid.repeat(per_cell, axis=0))
    return np.concatenate(grids)


def _cut_out(picture: Picture, to_picture: Floats, pixels: int) -> Floats:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_picture, (pixels, pixels), flags=flags).astype(np.float32)


def _refined(points: Floats, heat_maps: Floats) -> Floats:
    """Move each point to the centre of the heat around it, if there is clear heat."""
    cell_pixels = _CROP_PIXELS / _HEAT_MAP_CELLS
    cells = (points / cell_pixels).astype(int)
    columns = cells[:, 0, None, None] + _HEAT_WINDOW
    rows = cells[:, 1, None, None] + _HEAT_WINDOW[:, None]
    is_inside = (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) < _HEAT_MAP_CELLS)
    maps = np.arange(len(points))[:, None, None]
    heat = _sigmoid(heat_maps[rows % _HEAT_MAP_CELLS, columns % _HEAT_MAP_CELLS, maps]) * is_inside
    is_clear = heat.max(axis=(1, 2)) >= _CLEAR_HEAT
    sums = np.column_stack([(heat * columns).sum(axis=(1, 2)), (heat * rows).sum(axis=(1, 2))])
    refined = points.astype(np.float64)
    refined[is_clear] = cell_pixels * sums[is_clear] / heat[is_clear].sum(axis=(1, 2))[:, None]
    return refined


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
