"""Fetching the weights with the real pip, from an index on loopback."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kinact_core.camera.weights import DETECTOR_FILE, LANDMARKS_FILE, fetch_weights
from kinact_core.protocol.errors import NoPoseEstimator
from support import free_port

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache")


@contextlib.contextmanager
def index_with(files, folder):
    wheel = folder / "mediapipe/mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl"
    wheel.parent.mkdir()
    with zipfile.ZipFile(wheel, "w") as archive:
        info = "mediapipe-0.10.21.dist-info"
        metadata = "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n"
        archive.writestr(f"{info}/METADATA", metadata)
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\n")
        for name, content in files.items():
            archive.writestr(f"mediapipe/modules/pose/{name}", content)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def fetch(port, cache):
    settings = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
    settings |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": f"http://127.0.0.1:{port}"}
    command = [sys.executable, "-m", "kinact_core.camera.weights"]
    return subprocess.run(
        command, env=settings | {"XDG_CACHE_HOME": cache}, capture_output=True, text=True
    )


@pytest.fixture
def genuine(pose_weights):
    return {name: (pose_weights / name).read_bytes() for name in (DETECTOR_FILE, LANDMARKS_FILE)}


def test_they_are_fetched_once(genuine, tmp_path):
    with index_with(genuine, tmp_path) as port:
        first = fetch(port, tmp_path / "cache")
    assert (first.returncode, "Downloading" in first.stderr) == (0, True)
    kept = {path.name: path.read_bytes() for path in (tmp_path / "cache/kinact/pose").iterdir()}
    assert kept == genuine
    again = fetch(port, tmp_path / "cache")
    assert (again.returncode, again.stderr) == (0, "")


def test_a_changed_download_is_not_kept(genuine, tmp_path):
    with index_with(genuine | {DETECTOR_FILE: b"other"}, tmp_path) as port:
        done = fetch(port, tmp_path / "cache")
    assert "the download's hash is wrong" in done.stderr
    assert not (tmp_path / "cache/kinact/pose" / DETECTOR_FILE).exists()


def test_with_no_network_it_says_what_to_do(tmp_path):
    done = fetch(free_port(), tmp_path)
    assert done.returncode == 1
    assert "Connect to the network once" in done.stderr.splitlines()[-1]


def test_a_named_folder_is_used_and_checked(pose_weights, tmp_path, monkeypatch):
    own = shutil.copytree(pose_weights, tmp_path / "own")
    monkeypatch.setenv("KINACT_POSE_WEIGHTS", str(own))
    assert fetch_weights() == own
    (own / LANDMARKS_FILE).write_bytes(b"other")
    with pytest.raises(NoPoseEstimator, match=f"{LANDMARKS_FILE} is missing, or is not the file"):
        fetch_weights()
