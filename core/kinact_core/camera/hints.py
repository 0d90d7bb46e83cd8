"""What a person should do to be seen well."""

from enum import Enum

import numpy as np

from kinact_core.skeleton.joints import Floats, indices

_WRISTS = indices(["WristLeft", "WristRight"])
_KNEES = indices(["KneeLeft", "KneeRight"])
_LASTING_SECONDS = 1.5  # so that a hand that leaves the picture for a moment brings no hint


class Hint(Enum):
    """A name in lower case is its code in the protocol."""

    NOBODY = "Nobody is in view. Step in front of the camera, in good light."
    TOO_NEAR = "You are too near for your arms to be seen. Step back."
    NO_LEGS = "For leg exercises, step back until your feet are in view."


class Hints:
    def __init__(self) -> None:
        self._latest: Hint | None = None
        self._since: float | None = None

    def update(self, places: Floats | None, t: float) -> Hint | None:
        """`places` is (25, 2): each joint as shares of the picture, or None for nobody."""
        hint = _hint_for(places)
        if hint is not self._latest or self._since is None:
            self._latest, self._since = hint, t
        return hint if t - self._since >= _LASTING_SECONDS else None


def _hint_for(places: Floats | None) -> Hint | None:
    if places is None:
        return Hint.NOBODY
    is_outside = np.any((places < 0) | (places > 1), axis=1)
    if is_outside[_WRISTS].all():
        return Hint.TOO_NEAR
    return Hint.NO_LEGS if is_outside[_KNEES].all() else None
