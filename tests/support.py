"""What many tests need: simulated frames, the command, and a real server."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from websockets.sync.client import connect

from kinact_core.frames import Body, Frame, frame_message
from kinact_core.simulation import SimulatedPerson
from kinact_models.recogniser import Recogniser

KINACT = str(Path(sys.executable).with_name("kinact"))
SCRIPT = (1.0, "elbow_flexion_left", "elbow_flexion_left", 1.0, "shoulder_abduction_right", 1.0)
COUNTS = {"elbow_flexion_left": 2, "shoulder_abduction_right": 1}


def need(available, what):
    """Skip without it, but not in CI, which provides it."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def simulate(script=SCRIPT, seed=0, **person):
    return list(SimulatedPerson(seed, **person).perform(script))


def together(*streams):
    return [
        Frame(row[0].t, [b for f in row for b in f.bodies]) for row in zip(*streams, strict=False)
    ]


def renamed(frames, name):
    return [Frame(t, [Body(name, joints) for _, joints, _ in bodies]) for t, bodies in frames]


def shifted(frames, seconds):
    return [Frame(t + seconds, bodies) for t, bodies in frames]


def recognise(engine, frames, **options):
    recogniser = Recogniser(engine, **options)
    return [m for frame in frames for m in recogniser.push(frame)] + recogniser.finish()


def of_type(messages, kind):
    return [message for message in messages if message["type"] == kind]


def ended(messages):
    return [event for event in of_type(messages, "event") if event["phase"] == "ended"]


def line(frame):
    return json.dumps(frame_message(frame))


def kinact(*arguments, **options):
    return subprocess.run(
        [KINACT, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def until(socket, kind):
    """Messages up to and including the first of that type."""
    messages = [json.loads(socket.recv(timeout=30))]
    while messages[-1]["type"] != kind:
        messages.append(json.loads(socket.recv(timeout=30)))
    return messages


class Server:
    """`kinact serve` on loopback, ready when this returns."""

    def __init__(self, *arguments, port=0, command="serve"):
        command = [KINACT, command, "--port", str(port), "--device", "cpu", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        ready = next(text for text in self.process.stdout if text.startswith("Ready"))
        self.url = re.search(r"http://\S+", ready)[0]
        self.port = int(self.url.rpartition(":")[2])

    def connect(self, path, **options):
        url = f"ws://127.0.0.1:{self.port}/v1/streams/{path}"
        return connect(url, **{"max_queue": None, "proxy": None} | options)

    def stream(self, path, frames):
        with self.connect(path) as socket:
            for frame in frames:
                socket.send(line(frame))
            socket.send('{"type": "end"}')
            return until(socket, "summary")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        with contextlib.closing(self.process.stdout):
            self.process.wait(20)
