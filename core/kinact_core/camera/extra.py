"""Whether the extra `camera` is installed. This module needs none of it."""

from importlib.util import find_spec

from kinact_core.protocol.errors import NoPoseEstimator

_MODULES = ("ai_edge_litert", "av", "cv2", "cv2_enumerate_cameras", "platformdirs")


def has_extra() -> bool:
    return all(find_spec(module) for module in _MODULES)


def require_extra() -> None:
    if not has_extra():
        raise NoPoseEstimator(
            'cameras and videos need the extra "camera"; in kinact\'s folder, run '
            '`pip install ".[camera]"`, or for a client alone, '
            "`pip install -r clients/requirements-camera.txt`"
        )
