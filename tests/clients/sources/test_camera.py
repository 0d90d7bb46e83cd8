"""`capture`, `record` and `doctor` on a faked webcam that shows a real clip."""

import signal
import subprocess
import sys

import pytest

import kinact
from kinact_core.camera import extra
from support import eventually, with_fake
from videos import pictures_of, write_video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the fake is a V4L2 device")


@pytest.fixture
def webcam(videos, tmp_path):
    """One raise of the left arm, after a rest in which the estimator can load."""
    pictures = pictures_of(videos / "side_raise_seated_left.mp4", 0, 8)
    write_video(tmp_path / "clip.mp4", pictures)
    (tmp_path / "video0").touch()
    return tmp_path


def running(folder, *arguments):
    return with_fake("fake_webcam.py", {"FAKE_WEBCAM": str(folder)}, arguments, subprocess.STDOUT)


def wait_for(process, text):
    assert any(text in line for line in process.stdout), f"it never said {text!r}"


def output_of(folder, *arguments):
    with running(folder, *arguments) as process:
        return process.communicate(timeout=60)[0], process.returncode


def test_capture_counts_and_goes_on_after_unplugging(webcam, server):
    arguments = "capture", "--camera", 0, "--server", server.url, "--stream", "webcam"
    with running(webcam, *arguments) as process:
        wait_for(process, "repetition 1")
        (webcam / "unplugged").touch()
        wait_for(process, "the camera was unplugged")
        frames = server.listing("webcam")["frames"]
        (webcam / "unplugged").unlink()
        wait_for(process, "the camera is back")
        eventually(lambda: server.listing("webcam")["frames"] > frames + 5)
        process.send_signal(signal.SIGINT)
        wait_for(process, "shoulder_abduction_left × 1")
        assert process.wait(10) == 0


def test_record_writes_skeletons_with_the_sides_of_a_mirrored_camera(webcam):
    take = webcam / "take.jsonl"
    assert output_of(webcam, "record", take, "--camera", 0, "--mirrored", "--seconds", 8)[1] == 0
    assert kinact.detect(take)["counts"] == {"shoulder_abduction_right": 1}


def test_doctor_tries_the_camera_and_says_that_nobody_is_in_view(webcam, server):
    write_video(
        webcam / "clip.mp4", [(t, p * 0) for t, p in pictures_of(webcam / "clip.mp4", 0, 1)]
    )
    said, status = output_of(webcam, "doctor", "--server", server.url)
    [line] = [line for line in said.splitlines() if line.startswith("Camera")]
    assert (status, line.split()[1], "Nobody is in view" in line) == (0, "ok", True)


def test_each_reason_for_no_camera_has_its_own_fix(webcam):
    def said(number=0):
        text, status = output_of(webcam, "record", webcam / "take.jsonl", "--camera", number)
        assert (status, "Traceback" in text) == (1, False)
        return text

    assert "there is no camera 2; of those that there are, 0 is Desk camera" in said(2)
    (webcam / "in_use").touch()
    assert "camera 0 (Desk camera) is in use; close the program" in said()
    (webcam / "video0").unlink()  # no mode would keep root out
    assert "is forbidden to this user; run `sudo usermod" in said()
    (webcam / "unplugged").touch()
    assert "no camera was found; plug one in" in said()


def test_without_the_extra_it_names_the_install(monkeypatch):
    monkeypatch.setattr(extra, "_MODULES", ("a_module_that_is_not_installed",))
    with pytest.raises(kinact.KinactError, match=r"requirements-camera\.txt"):
        kinact.camera_frames(0)
