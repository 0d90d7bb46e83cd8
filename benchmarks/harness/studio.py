"""A real studio, and a person who teaches it two gestures in a real browser."""

import re
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from playwright.sync_api import Page, expect
from websockets.sync.client import ClientConnection, connect

from harness.load import KINACT
from kinact_core.protocol.frames import Body, Frame
from kinact_core.recordings.labels import labels_path, read_labels
from kinact_core.recordings.reading import read_frames
from kinact_core.recordings.writing import frame_line
from kinact_core.skeleton.joints import STANDARD_POSE
from kinact_core.skeleton.resampling import blend

TOKEN = "a-token-for-trials"
FPS = 30
# By a name that no shipped model knows: the action, and the teacher's and another person's take.
GESTURES = {
    "curl": ("elbow_flexion_right", "102_18_0_1_1_stand", "107_18_0_1_1_stand"),
    "wing": ("shoulder_abduction_left", "102_18_4_13_2_stand", "107_18_4_1_1_stand"),
}
TAKES = 5
_COUNTDOWN_SECONDS, _REST_SECONDS = 6, 3


class Address(NamedTuple):
    link: str
    url: str
    pid: int


@contextmanager
def running_studio(folder: Path) -> Iterator[Address]:
    command = [KINACT, "studio", folder, "--port", "0", "--no-browser", "--token", TOKEN]
    with subprocess.Popen([*command, "--device", "cpu"], stdout=subprocess.PIPE, text=True) as own:
        try:
            ready = next(line for line in own.stdout if line.startswith("Ready"))
            yield Address(*re.search(r"(http://[^/]+)\S*", ready).group(0, 1), own.pid)
        finally:
            own.terminate()


class Sensor:
    """Sends poses as one live stream, `speed` times as fast as life."""

    def __init__(self, socket: ClientConnection, speed: float) -> None:
        self.t = 0.0
        self._socket = socket
        self._speed = speed
        self._last_pose = STANDARD_POSE

    def send(self, poses: Iterable[np.ndarray]) -> None:
        for pose in poses:
            self.t += 1 / FPS
            self._socket.send(frame_line(Frame(self.t, [Body("1", pose)])))
            self._last_pose = pose
            time.sleep(1 / FPS / self._speed)

    @contextmanager
    def holding_still(self) -> Iterator[None]:
        """A frame a second meanwhile, or the server would close the stream as idle."""
        over = threading.Event()

        def hold() -> None:
            while not over.wait(1):
                self.send([self._last_pose])

        (thread := threading.Thread(target=hold)).start()
        try:
            yield
        finally:
            over.set()
            thread.join()


@contextmanager
def sensor_of(url: str, speed: float) -> Iterator[Sensor]:
    address = f"ws{url[4:]}/v1/streams/default?token={TOKEN}"
    with connect(address, proxy=None, max_queue=None) as socket:
        yield Sensor(socket, speed)


def repetitions(takes: Path, name: str, action: str) -> list[list[np.ndarray]]:
    path = takes / f"{name}.jsonl"
    frames = list(read_frames(path))
    spans = [span for span in read_labels(labels_path(path)) if span.label == action]
    return [[b[0].pose() for t, b in frames if span.start <= t <= span.end] for span in spans]


def as_prompted(takes: list[list[np.ndarray]]) -> Iterator[np.ndarray]:
    """The set has no rest between repetitions, so the person holds still where a prompt says so."""
    yield from [takes[0][0]] * _COUNTDOWN_SECONDS * FPS
    for take, following in zip(takes, [*takes[1:], takes[0]], strict=True):
        yield from take
        shares = np.linspace(0, 1, _REST_SECONDS * FPS)
        yield from (blend(take[-1], following[0], share) for share in shares)


def record_gestures(page: Page, sensor: Sensor, takes: Path) -> None:
    for name, (action, teacher, _) in GESTURES.items():
        own = repetitions(takes, teacher, action)[:TAKES]
        sensor.send(own[0][:1])
        expect(page.locator("#source")).to_have_value("default")
        page.get_by_label("Name of the action").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Stop")).to_be_visible()
        sensor.send(as_prompted(own))
        expect(page.locator("#message")).to_contain_text(f"{TAKES} takes of “{name.title()}”")


def train(page: Page) -> None:
    page.get_by_role("link", name="Train").click()
    page.locator("#start-training").click()
    expect(page.locator("#job")).to_be_visible()
    expect(page.locator("#job")).to_be_hidden(timeout=240_000)
    expect(page.locator("#scorecard h2")).to_be_visible()


def try_another_person(page: Page, sensor: Sensor, takes: Path) -> dict[str, tuple[int, int]]:
    """For each gesture, the count that the page shows, and the true one."""
    others = {
        name: repetitions(takes, other, action) for name, (action, _, other) in GESTURES.items()
    }
    rest = others["curl"][0][:1]
    sensor.send(rest)
    page.get_by_role("button", name="Try it live").click()
    while not page.locator("#missed").is_enabled():
        sensor.send(rest)
    for own in others.values():
        sensor.send(
            [own[0][0]] * FPS + [pose for take in own for pose in take] + [own[-1][-1]] * FPS
        )
    page.wait_for_timeout(500)
    return {
        name: (int(page.locator("#meters li", has_text=name).locator("b").inner_text()), len(own))
        for name, own in others.items()
    }
