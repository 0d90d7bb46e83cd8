"""Following one person from picture to picture."""

import math

from kinact_core.camera.blazepose import BlazePose, Crop, Landmarks, Picture

# The detector gives people 0.8 or more. It gave a table's foot up to 0.55.
_FINDING_SCORE = 0.7
_CONFIRMING_SCORE = 0.6
_MIN_PRESENCE = 0.5

# The landmark network can go on seeing someone in furniture that they have walked past. So whoever
# it is not certain of must be confirmed by the detector now and then.
_CERTAIN_PRESENCE = 0.995
_CHECK_SECONDS = 0.5
_UNCONFIRMED_SECONDS = 2.0

_MIN_RADIUS_PIXELS = 8
_RETURN_SECONDS = 1.0  # for this long after losing someone, the nearest person is taken for them


class Follower:
    """Keeps to the same person while they are in view. It starts with the largest in view."""

    def __init__(self, networks: BlazePose) -> None:
        self._networks = networks
        self._crop: Crop | None = None  # where they were last seen
        self._is_following = False
        self._seen_at = self._confirmed_at = self._checked_at = -math.inf

    def find(self, picture: Picture, t: float) -> Landmarks | None:
        landmarks = self._follow(picture, t) or self._find_anew(picture, t)
        self._is_following = landmarks is not None
        if landmarks:
            self._crop, self._seen_at = landmarks.next_crop, t
        return landmarks

    def _follow(self, picture: Picture, t: float) -> Landmarks | None:
        if not (self._is_following and self._crop):
            return None
        landmarks = self._landmarks(picture, self._crop)
        if landmarks is None:
            return None
        if landmarks.presence >= _CERTAIN_PRESENCE:
            self._confirmed_at = t
        elif t - max(self._checked_at, self._confirmed_at) >= _CHECK_SECONDS:
            self._checked_at = t
            crop = landmarks.next_crop
            found = self._networks.detect(picture, _CONFIRMING_SCORE)
            if any(math.dist(each.hips, crop.hips) < crop.radius for each in found):
                self._confirmed_at = t
        return landmarks if t - self._confirmed_at < _UNCONFIRMED_SECONDS else None

    def _find_anew(self, picture: Picture, t: float) -> Landmarks | None:
        found = self._networks.detect(picture, _FINDING_SCORE)
        if not found:
            return None
        if self._crop and t - self._seen_at < _RETURN_SECONDS:
            last_hips = self._crop.hips
            crop = min(found, key=lambda each: math.dist(each.hips, last_hips))
        else:
            crop = max(found, key=lambda each: each.radius)
        self._confirmed_at = t
        # The detector's crop is rough, and the first landmarks show where a better one lies.
        rough = self._landmarks(picture, crop)
        return rough and self._landmarks(picture, rough.next_crop)

    def _landmarks(self, picture: Picture, crop: Crop) -> Landmarks | None:
        if not crop.radius > _MIN_RADIUS_PIXELS:
            return None
        landmarks = self._networks.landmarks(picture, crop)
        return landmarks if landmarks.presence > _MIN_PRESENCE else None
