"""A real server, simulated people, and senders that time their predictions."""

import asyncio
import gc
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import numpy as np
from pydantic_core import from_json
from websockets.asyncio.client import connect

from kinact_core.frames import Body, Frame, frame_message
from kinact_core.messages import encode
from kinact_core.simulation import SimulatedPerson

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


async def latency(
    url: str, streams: int, seconds: float, counts: Callable[[], bool] = lambda: True
) -> tuple[float, float]:
    """The median and the 99th percentile in ms, from sending a step's frame to its prediction.

    Each stream sends 30 frames/s, in random phase. If the load itself falls behind, the senders
    were not real time, and the result is infinite. Only predictions that come while `counts()`
    is true are timed.
    """
    lines = [encode(frame_message(frame)).encode() for frame in exercising(seconds)]
    address = f"ws{url[4:]}/v1/streams"
    sockets = [
        await connect(f"{address}/{n}", compression=None, ping_interval=None)
        for n in range(streams)
    ]
    phases = sorted((random.Random(n).random() / 10, n) for n in range(streams))
    sent: list[list[float]] = [[] for _ in sockets]
    delays: list[float] = []

    async def read(n: int) -> None:
        predictions = 0
        async for text in sockets[n]:
            now, message = time.perf_counter(), from_json(text)
            if message["type"] == "prediction":
                predictions += 1
                if counts():
                    delays.append(now - sent[n][round(message["t"] * 30)])
        assert (message["frames"], predictions) == (len(lines), len(lines[::3])), "some were lost"

    gc.freeze()  # or the load's own collections would be taken for the server's latency
    readers = asyncio.gather(*map(read, range(streams)))
    due = (np.arange(len(lines))[:, None] / 30 + [phase for phase, _ in phases]).ravel()
    start, late = time.perf_counter() + 0.2, 0
    for at in due.argsort():
        wait = start + due[at] - time.perf_counter()
        late += wait < -0.1
        await asyncio.sleep(wait if wait > 0.001 else 0)
        frame, n = at // streams, phases[at % streams][1]
        sent[n].append(time.perf_counter())
        await sockets[n].send(lines[frame], text=True)
    for socket in sockets:
        await socket.send('{"type":"end"}')
    await readers
    median, p99 = np.percentile(delays, [50, 99]) * 1e3
    return median, p99 if late < len(due) / 100 else np.inf
