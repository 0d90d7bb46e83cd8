"""A real server, simulated people, and senders that time their predictions."""

import asyncio
import gc
import os
import random
import re
import subprocess
import sys
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import numpy as np
import psutil
from pydantic_core import from_json

from harness.raw_socket import masked, open_raw
from kinact_core.protocol.frames import Body, Frame, frame_message
from kinact_core.protocol.messages import encode
from kinact_core.simulation.person import SimulatedPerson
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.recognition.offline import detect
from kinact_models.store.model_file import find_model, load_model

KINACT = str(Path(sys.executable).with_name("kinact"))
SERVE = (KINACT, "serve", "--port", "0", "--device", "cpu")
BARE_SERVER = (sys.executable, str(Path(__file__).with_name("bare_server.py")))
FRAMES_PER_STEP = 3
IN_STEP, OUT_OF_STEP = 0.1, 3.0  # spreads in seconds: of one step, and of about a repetition
TIMER_SECONDS = 0.001  # the shortest sleep
_CORES = sorted(os.sched_getaffinity(0))  # before `share_cores` narrows them


def exercising(seconds: float, people: int = 1, fps: float = 30) -> Iterator[Frame]:
    """With tracking states, as a Kinect sends them."""
    crowd = [
        SimulatedPerson(
            n, body=str(n), position=(0.9 * n - 0.45 * (people - 1), 0, 2.5 + n % 2), fps=fps
        )
        for n in range(people)
    ]
    frames = (
        Frame(row[0].t, [Body(*frame.bodies[0][:2], [2] * 25) for frame in row])
        for row in zip(*(person.perform(person.routine()) for person in crowd), strict=True)
    )
    return takewhile(lambda frame: frame.t < seconds, frames)


@contextmanager
def running_server(command: Sequence[str] = SERVE) -> Iterator[tuple[str, int]]:
    """The URL and the process id."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = next(line for line in process.stdout if line.startswith("Ready"))
            yield re.search(r"http://\S+", ready)[0], process.pid
        finally:
            process.terminate()


def share_cores(pid: int) -> psutil.Process:
    """The server gets one core. The load and the upload processes get the other."""
    server, load = psutil.Process(pid), psutil.Process()
    first, second = _CORES[:2]
    for thread in server.threads():
        os.sched_setaffinity(thread.id, [first])
    for process in load, *server.children():
        process.cpu_affinity([second])
    return server


def actions(events: list[dict]) -> list[tuple[str, int]]:
    return [(event["label"], event["count"]) for event in events if event.get("phase") == "ended"]


class Client:
    """One sender or watcher. It keeps what is no prediction, and times those."""

    def __init__(self, frames: int, delays: array, counts: Callable[[], bool]) -> None:
        self.sent = array("d", bytes(8 * frames))  # when each frame was
        self.predictions = 0
        self.others: list[dict] = []
        self.greeted = asyncio.Event()
        self._delays, self._counts = delays, counts

    def take(self, text: bytes, now: float) -> None:
        if text.startswith(b'{"type":"prediction"'):
            if self._counts():
                self._delays.append(now - self.sent[FRAMES_PER_STEP * self.predictions])
            self.predictions += 1
        else:
            self.others.append(from_json(text))
            self.greeted.set()


class Load:
    """Streams of one body at 30 frames/s. They connect at once, and begin within `spread` seconds.

    All play the same exercises, so with a small spread, all repetitions end at the same moment.
    """

    def __init__(
        self, seconds: float, counts: Callable[[], bool] = lambda: True, spread: float = IN_STEP
    ) -> None:
        self._spread = spread
        self.lines = [masked(encode(frame_message(each)).encode()) for each in exercising(seconds)]
        self.delays = array("d")
        self.senders: list[Client] = []
        self.watchers: list[Client] = []
        self._counts = counts
        self._sockets = []

    async def connect(self, url: str, streams: int, watched: int = 0, token: str = "") -> bool:
        """Whether the server has taken them all."""
        self.senders = [Client(len(self.lines), self.delays, self._counts) for _ in range(streams)]
        self.watchers = [Client(0, self.delays, self._counts) for _ in range(watched)]
        paths = [f"{n}?token={token}" for n in range(streams)]
        paths += [f"{n}/watch?types=event&token={token}" for n in range(watched)]
        for path, client in zip(paths, self.senders + self.watchers, strict=True):
            self._sockets.append(await open_raw(f"{url}/v1/streams/{path}", client.take))
        for sender in self.senders:
            await sender.greeted.wait()
        return all(sender.others[0]["type"] == "hello" for sender in self.senders)

    async def send(self) -> bool:
        """Whether the load itself kept up with real time."""
        streams = len(self.senders)
        phases = [random.Random(n).random() * self._spread for n in range(streams)]
        due = (np.arange(len(self.lines))[:, None] / 30 + phases).ravel()
        order = due.argsort()
        gc.disable()  # or the load's own collections would be taken for the server's latency
        start, late, rested_at = time.perf_counter() + 0.2, 0, 0.0
        for at, moment in zip(order.data, due[order].data, strict=True):
            now = time.perf_counter()
            wait = start + moment - now
            late += wait < -0.1
            # It sleeps rather than spins, since two virtual cores may share one real one.
            if wait > 0 or now - rested_at > TIMER_SECONDS:  # answers are read meanwhile
                await asyncio.sleep(max(wait, TIMER_SECONDS) if wait > 0 else 0)
                rested_at = now = time.perf_counter()
            frame, n = divmod(at, streams)
            self.senders[n].sent[frame] = now
            self._sockets[n].write(self.lines[frame])
        gc.enable()
        return late < len(due) / 100

    async def end(self) -> None:
        senders, watchers = self._sockets[: len(self.senders)], self._sockets[len(self.senders) :]
        for socket in senders:
            if not socket.closed.done():
                socket.write(masked(b'{"type":"end"}'))
        await asyncio.wait([socket.closed for socket in senders])
        await asyncio.sleep(1.5)  # until the server's measure of its load has fallen again
        for socket in watchers:
            socket.close()


async def latency(
    url: str,
    streams: int,
    seconds: float,
    counts: Callable[[], bool] = lambda: True,
    watched: int = 0,
    token: str = "",
    spread: float = IN_STEP,
) -> tuple[float, float]:
    """The median and the 99th percentile in ms, from sending a step's frame to its prediction.

    If the load itself falls behind, the senders were not real time, and the result is infinite, as
    it is if a stream is refused. Only predictions that come while `counts()` is true are timed. No
    frame or event may be lost, by a sender or by a watcher of the first `watched` streams.
    """
    engine = CpuEngine(load_model(find_model(None)))
    expected = actions(detect(engine, exercising(seconds))["events"])
    load = Load(seconds, counts, spread)
    kept_up = await load.connect(url, streams, watched, token) and await load.send()
    await load.end()
    if not kept_up:
        return np.inf, np.inf
    for client in load.senders + load.watchers:
        assert actions(client.others) == expected, "events were lost"
    for sender in load.senders:
        got = sender.others[-1]["frames"], sender.predictions
        assert got == (len(load.lines), len(load.lines[::FRAMES_PER_STEP])), "some were lost"
    median, p99 = np.percentile(load.delays, [50, 99]) * 1e3
    return median, p99


async def cost_of_a_frame(url: str, pid: int, streams: int, seconds: float) -> float:
    """In seconds of the server's processor time."""
    load, server = Load(seconds), psutil.Process(pid)
    assert await load.connect(url, streams), "a stream was refused"
    before = sum(server.cpu_times()[:2])
    await load.send()
    spent = sum(server.cpu_times()[:2]) - before
    await load.end()
    return spent / (streams * len(load.lines))
