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
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import numpy as np
import psutil
from pydantic_core import from_json
from websockets.asyncio.client import ClientConnection, connect

from kinact_core.protocol.frames import Body, Frame, frame_message
from kinact_core.protocol.messages import encode
from kinact_core.simulation.person import SimulatedPerson
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.recognition.offline import detect
from kinact_models.store.model_file import find_model, load_model

KINACT = str(Path(sys.executable).with_name("kinact"))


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
def running_server() -> Iterator[tuple[str, int]]:
    """The URL and the process id."""
    command = [KINACT, "serve", "--port", "0", "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = next(line for line in process.stdout if line.startswith("Ready"))
            yield re.search(r"http://\S+", ready)[0], process.pid
        finally:
            process.terminate()


def share_cores(pid: int) -> psutil.Process:
    """The server gets one core. The load and the upload processes get the other."""
    server, load = psutil.Process(pid), psutil.Process()
    first, second = load.cpu_affinity()[:2]
    for thread in server.threads():
        os.sched_setaffinity(thread.id, [first])
    for process in load, *server.children():
        process.cpu_affinity([second])
    return server


def actions(events: list[dict]) -> list[tuple[str, int]]:
    return [(event["label"], event["count"]) for event in events if event.get("phase") == "ended"]


async def latency(
    url: str,
    streams: int,
    seconds: float,
    counts: Callable[[], bool] = lambda: True,
    watched: int = 0,
    token: str = "",
) -> tuple[float, float]:
    """The median and the 99th percentile in ms, from sending a step's frame to its prediction.

    Each stream sends 30 frames/s, in random phase. If the load itself falls behind, the senders
    were not real time, and the result is infinite, as it is if a stream is refused. Only
    predictions that come while `counts()` is true are timed. No frame or event may be lost, by a
    sender or by a watcher of the first `watched` streams.
    """
    lines = [encode(frame_message(frame)).encode() for frame in exercising(seconds)]
    expected = actions(
        detect(CpuEngine(load_model(find_model(None))), exercising(seconds))["events"]
    )
    address = f"ws{url[4:]}/v1/streams"
    sockets = [
        await connect(f"{address}/{n}?token={token}", compression=None, ping_interval=None)
        for n in range(streams)
    ]
    if {from_json(await socket.recv())["type"] for socket in sockets} != {"hello"}:
        for socket in sockets:
            await socket.close()
        return np.inf, np.inf
    watchers = [await connect(f"{address}/{n}/watch?types=event") for n in range(watched)]
    phases = sorted((random.Random(n).random() / 10, n) for n in range(streams))
    sent, delays = np.zeros((streams, len(lines))), array("d")

    async def read(n: int) -> None:
        predictions, events = 0, []
        async for text in sockets[n]:
            now, message = time.perf_counter(), from_json(text)
            if message["type"] == "prediction":
                predictions += 1
                if counts():
                    delays.append(now - sent[n, round(message["t"] * 30)])
            elif message["type"] == "event":
                events.append(message)
        assert actions(events) == expected, "events were lost"
        assert (message["frames"], predictions) == (len(lines), len(lines[::3])), "some were lost"

    async def watch(socket: ClientConnection) -> None:
        messages = [from_json(await socket.recv())]
        while messages[-1]["type"] != "summary":
            messages.append(from_json(await socket.recv()))
        assert actions(messages) == expected, "a watcher lost events"
        await socket.close()

    gc.disable()  # or the load's own collections would be taken for the server's latency
    readers = asyncio.gather(*map(read, range(streams)), *map(watch, watchers))
    due = (np.arange(len(lines))[:, None] / 30 + [phase for phase, _ in phases]).ravel()
    order = due.argsort()
    start, late = time.perf_counter() + 0.2, 0
    for at in order:
        wait = start + due[at] - time.perf_counter()
        late += wait < -0.1
        await asyncio.sleep(wait if wait > 0.001 else 0)
        frame, n = at // streams, phases[at % streams][1]
        sent[n, frame] = time.perf_counter()
        await sockets[n].send(lines[frame], text=True)
    for socket in sockets:
        await socket.send('{"type":"end"}')
    await readers
    await asyncio.sleep(1.5)  # until the server's measure of its load has fallen again
    gc.enable()
    median, p99 = np.percentile(delays, [50, 99]) * 1e3
    return median, p99 if late < len(due) / 100 else np.inf
