"""What many tests need: simulated frames, the command, and a real server."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from socket import create_server

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from kinact_core.protocol.frames import Body, Frame, frame_message
from kinact_core.simulation.person import SimulatedPerson
from kinact_models.recognition.recogniser import Recogniser

ROOT = Path(__file__).parents[1]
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


@contextlib.contextmanager
def with_fake(script, settings, arguments, stderr):
    """The command, as that script of this folder runs it. It is killed at the end."""
    with subprocess.Popen(
        [sys.executable, ROOT / "tests" / script, *map(str, arguments)],
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def on_windows(folder, *arguments):
    """The command, with the faked Kinect that `folder` controls."""
    return with_fake("fake_windows.py", {"FAKE_KINECT": str(folder)}, arguments, subprocess.PIPE)


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def drop_files(page, *paths):
    """Drop files or folders on a page, as from a file manager."""
    tools = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        tools.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 200, "data": dragged})


def send(socket, frames):
    for frame in frames:
        socket.send(line(frame))


def until(socket, kind):
    """Messages up to and including the first of that type."""
    messages = [json.loads(socket.recv(timeout=30))]
    while messages[-1]["type"] != kind:
        messages.append(json.loads(socket.recv(timeout=30)))
    return messages


def refusal(server, path, close=1008, **options):
    with server.connect(path, **options) as socket:
        error = until(socket, "error")[-1]
        assert (error["fatal"], close_code(socket)) == (True, close)
    return error


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(timeout=10)
    return closed.value.rcvd and closed.value.rcvd.code


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def nginx_options(config):
    """Under root, conda-forge's build would look for a group `nobody`, which Debian lacks."""
    user = "user nobody nogroup;" if os.geteuid() == 0 else ""
    return ["-e", "stderr", "-c", config, "-g", f"daemon off; {user}"]


def free_port():
    with create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`kinact serve`, reached on loopback, and ready when this returns."""

    def __init__(self, *arguments, port=0, command="serve", program=(KINACT,), **options):
        port_option = [] if port is None else ["--port", str(port)]
        command = [*program, command, *port_option, "--device", "cpu", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        ready = next(text for text in self.process.stdout if "Ready at" in text)
        self.link, self.url = re.search(r"(https?://[^/\s]+)\S*", ready).group(0, 1)
        self.port = int(self.url.rpartition(":")[2])

    def connect(self, path, via=None, **options):
        """`via` is a proxy in front of it."""
        url = f"ws{(via or self).url[4:]}/v1/streams/{path.replace(' ', '%20')}"
        return connect(url, **{"max_queue": None, "proxy": None} | options)

    def request(self, method, path, **options):
        with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
            return client.request(method, self.url + path, **options)

    def metrics(self):
        """By name, with the labels' values: `kinact_refusals_total/busy`."""
        families = text_string_to_metric_families(self.request("GET", "/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return Counter({"/".join([s.name, *s.labels.values()]): s.value for s in samples})

    def listing(self, stream):
        """Its entry in /v1/streams, which is empty if it is not live."""
        streams = self.request("GET", "/v1/streams").json()["streams"]
        return next((info for info in streams if info["name"] == stream), {})

    def wait_until(self, stream, **expected):
        eventually(lambda: expected.items() <= self.listing(stream).items())

    def stream(self, path, frames):
        with self.connect(path) as socket:
            send(socket, frames)
            socket.send('{"type": "end"}')
            return until(socket, "summary")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        with contextlib.closing(self.process.stdout):
            self.process.wait(20)
