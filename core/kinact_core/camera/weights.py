"""BlazePose's two files. They are Google's, under Apache-2.0, and are fetched once.

Google publishes them inside its `mediapipe` wheel. pip downloads that, since it knows the user's
index, proxy and certificates. The wheel is not installed, and none of its code runs.

    python -m kinact_core.camera.weights
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from platformdirs import user_cache_path

from kinact_core.files import write_whole
from kinact_core.protocol.errors import KinactError, NoPoseEstimator

DETECTOR_FILE = "pose_detection.tflite"
LANDMARKS_FILE = "pose_landmark_full.tflite"
FOLDER_VARIABLE = "KINACT_POSE_WEIGHTS"

_SHA256 = {
    DETECTOR_FILE: "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    LANDMARKS_FILE: "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
}
_WHEEL = "mediapipe==0.10.21"  # the last that has them
_PIP_DOWNLOAD = (
    *("download", _WHEEL, "--no-deps", "--only-binary=:all:"),
    *("--platform=manylinux_2_28_x86_64", "--python-version=3.11"),  # the same wheel everywhere
    *("--retries=1", "--timeout=20", "--no-cache-dir", "--no-input", "--disable-pip-version-check"),
)
_STANDARD_ERROR = 2  # pip's progress goes there, since our own output may be JSON


def weights_folder() -> Path:
    named = os.environ.get(FOLDER_VARIABLE)
    return Path(named).expanduser() if named else user_cache_path("kinact") / "pose"


def has_weights() -> bool:
    return not _lacking(weights_folder())


def fetch_weights() -> Path:
    """The folder that has both files. Nothing is fetched into one that the user has named."""
    folder = weights_folder()
    if lacking := _lacking(folder):
        if os.environ.get(FOLDER_VARIABLE):
            raise NoPoseEstimator(
                f"{FOLDER_VARIABLE}: {folder / lacking[0]} is missing, or is not the file "
                f"of Google's wheel {_WHEEL}"
            )
        _download(folder)
    return folder


def _lacking(folder: Path) -> list[str]:
    return [
        name
        for name in _SHA256
        if not ((folder / name).is_file() and _is_genuine(name, (folder / name).read_bytes()))
    ]


def _is_genuine(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == _SHA256[name]


def _download(folder: Path) -> None:
    print("Fetching the pose estimator's weights from Google's wheel, once.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as work:
        command = [sys.executable, "-m", "pip", *_PIP_DOWNLOAD, "--dest", work]
        if subprocess.run(command, stdout=_STANDARD_ERROR, check=False).returncode:
            raise NoPoseEstimator(
                "the pose estimator's weights could not be fetched. Connect to the network once, "
                f"or copy {' and '.join(_SHA256)} from Google's wheel {_WHEEL}, which is a zip "
                f"file, into {folder} or into a folder that {FOLDER_VARIABLE} names"
            )
        with zipfile.ZipFile(next(Path(work).glob("*.whl"))) as wheel:
            members = {Path(member).name: member for member in wheel.namelist()}
            for name in _SHA256:
                content = wheel.read(members[name]) if name in members else b""
                if not _is_genuine(name, content):
                    raise NoPoseEstimator(
                        f"{name}: the download's hash is wrong, so it is not used"
                    )
                write_whole(folder / name, content)


if __name__ == "__main__":
    try:
        print(f"The pose estimator's weights are in {fetch_weights()}")
    except KinactError as error:
        sys.exit(str(error))
