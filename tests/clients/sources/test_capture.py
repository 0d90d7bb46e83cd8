"""`kinact capture` on the real pykinect2 and comtypes, over a faked Windows and sensor."""

import json
import signal
import time

import numpy as np
import pytest

from kinact_core.protocol.frames import Frame
from kinact_core.recordings.reading import read_frames
from kinact_core.recordings.writing import write_frames
from support import (
    Server,
    ended,
    eventually,
    kinact,
    of_type,
    on_windows,
    shifted,
    simulate,
    together,
    until,
)

ID = 72057594037928243


def finish(process, folder, status=0):
    """Its output, once it is known to have released everything."""
    out, errors = process.communicate(timeout=60)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    report = json.loads((folder / "report.json").read_text())
    assert report | {"made": 0} == {
        "made": 0,
        "left": {},
        "misuse": [],
        "open": False,
        "torch": False,
    }
    return out, errors


def interrupt(process, folder):
    process.send_signal(signal.SIGINT)
    return finish(process, folder)


@pytest.fixture
def still(tmp_path):
    write_frames(tmp_path / "take.jsonl", simulate([90.0], body=str(ID)))
    return tmp_path


def test_six_people_reach_the_server_with_the_same_events_as_detect(server, tmp_path):
    script = [0.5, "elbow_flexion_left", "side_tap_right", 1.0]
    people = [simulate(script, n, body=str(ID + n), position=(n - 3, 0, 3)) for n in range(6)]
    states = [2] * 21 + [1, 1, 0, 2]
    take = [
        Frame(t, [b._replace(states=states) for b in bodies]) for t, bodies in together(*people)
    ]
    write_frames(tmp_path / "take.jsonl", shifted(take, 5139.07))
    with (
        server.connect("kinect/watch?types=event,frame") as watcher,
        on_windows(tmp_path, "capture", "--server", server.url, "--stream", "kinect") as process,
    ):
        seen = []
        while len(of_type(seen, "frame")) < len(take):
            seen += until(watcher, "frame")
        out, errors = interrupt(process, tmp_path)
        seen += until(watcher, "summary")
    expected = json.loads(kinact("detect", tmp_path / "take.jsonl", "--json").stdout)["events"]
    assert len(expected) >= 11
    assert ended(seen) == expected
    assert {tuple(body["states"]) for body in of_type(seen, "frame")[0]["bodies"]} == {
        tuple(states)
    }
    assert "frames/s, 6 people in view" in out
    assert out.count("repetition") == sum(event["completed"] for event in expected)
    assert f"{len(take)} frames. Counts" in out
    assert errors == ""


def seconds_to_a_prediction(server):
    start = time.monotonic()
    with server.connect("default/watch?types=prediction") as watcher:
        until(watcher, "prediction")
    return time.monotonic() - start


def test_it_recovers_from_a_server_restart_and_from_unplugging(still):
    with Server() as first, on_windows(still, "capture", "--server", first.url) as process:
        seconds_to_a_prediction(first)
        first.process.kill()
        with Server(port=first.port) as second:
            assert seconds_to_a_prediction(second) < 2
            (still / "unplugged").touch()
            time.sleep(2.5)
            (still / "unplugged").unlink()
            assert seconds_to_a_prediction(second) < 2
            out, errors = interrupt(process, still)
    for cause in ("connection to the server was lost", "no server at", "unplugged", "is back"):
        assert errors.count(cause) == 1
    assert "frames were dropped" in out


def test_a_restarted_capture_has_its_name_back_after_a_silent_death(server, proxy, still):
    arguments = "capture", "--stream", "restarted", "--server", proxy.url
    with on_windows(still, *arguments):
        run = eventually(lambda: server.listing("restarted").get("run"))
        proxy.silence()
    with on_windows(still, *arguments) as process:
        eventually(lambda: server.listing("restarted").get("run", run) != run)
        eventually(lambda: server.listing("restarted")["frames"])
        assert "already has a sender" not in interrupt(process, still)[1]


def test_ctrl_c_ends_it_with_no_server_and_no_frames(still):
    (still / "unplugged").touch()
    with on_windows(still, "capture", "--server", "127.0.0.1:1") as process:
        assert "waiting for the server" in process.stdout.readline()
        assert "kinact serve" in interrupt(process, still)[1]


def test_not_windows_no_runtime_and_no_sensor_are_told_apart(server, tmp_path):
    result = kinact("capture")
    assert (result.returncode, "Windows only" in result.stderr) == (1, True)
    with on_windows(tmp_path, "capture", "--server", server.url) as process:
        assert "USB 3" in finish(process, tmp_path, 1)[1]
    (tmp_path / "no-runtime").touch()
    with on_windows(tmp_path, "capture", "--server", server.url) as process:
        assert "Runtime 2.0" in finish(process, tmp_path, 1)[1]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_recording_of_the_kinect_is_readable_however_it_is_stopped(still, how):
    out = still / "out.jsonl"
    with on_windows(still, "record", out) as process:
        eventually(lambda: out.exists() and out.stat().st_size > 20_000)
        process.send_signal(how)
        if how == signal.SIGINT:
            assert "Wrote" in finish(process, still)[0]
    for got, sent in zip(read_frames(out), read_frames(still / "take.jsonl"), strict=False):
        assert (got.t, got.bodies[0].id) == (sent.t, str(ID))
        np.testing.assert_array_equal(got.bodies[0].joints, sent.bodies[0].joints)


def test_doctor_reports_each_part_with_its_fix(server, still, tmp_path):
    with on_windows(still, "doctor", "--server", server.url) as process:
        lines = process.communicate(timeout=60)[0].splitlines()
    states = dict(line.split()[:2] for line in lines)
    assert list(states) == ["Python", "torch", "Models", "Kinect", "Poses", "Camera", "Server"]
    assert {states[part] for part in states.keys() - {"Poses", "Camera"}} == {"ok"}
    (tmp_path / "bad.safetensors").write_text("?")
    result = kinact("doctor", "--server", "127.0.0.1:1", "--models", tmp_path)
    assert result.returncode == 1
    for words in ("bad.safetensors", "Windows only", "kinact serve"):
        assert words in result.stdout
