"""MediaPipe's visibility as a joint's state. `trackers.MEDIAPIPE` has its joints and axes."""

_VISIBLE = 0.5
TRUNK = ("ShoulderLeft", "ShoulderRight", "HipLeft", "HipRight")


def landmark_state(joint: str, visibility: float) -> int:
    """2 for tracked, 1 for inferred or 0 for not tracked, as a Kinect has them.

    MediaPipe invents hidden legs, and lets a hidden arm copy the other, so a hidden limb counts as
    missing. A hidden trunk is kept, since the limbs are measured from it.
    """
    if not visibility < _VISIBLE:
        return 2
    return 1 if joint in TRUNK else 0
