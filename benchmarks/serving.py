"""Latency through a real server on loopback, and the time that each interface takes."""

import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import httpx
import numpy as np
from websockets.asyncio.client import connect

import machine
from kinact_core.frames import Frame, frame_message
from kinact_core.messages import encode
from kinact_core.simulation import SimulatedPerson
from kinact_core.writing import write_frames

KINACT = str(Path(sys.executable).with_name("kinact"))


def exercising(seconds: float, seed: int = 0, fps: float = 30) -> Iterator[Frame]:
    person = SimulatedPerson(seed, fps=fps)
    return takewhile(lambda frame: frame.t < seconds, person.perform(person.routine()))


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


async def sender(url: str, name: int, lines: list[str]) -> list[float]:
    """At 30 frames/s in random phase: seconds from each step's frame to its prediction."""
    sent, delays = [], []
    async with connect(f"ws{url[4:]}/v1/streams/{name}", compression=None) as socket:

        async def write() -> None:
            start = time.perf_counter() + 1 + random.Random(name).random()
            for at, line in enumerate(lines):
                await asyncio.sleep(start + at / 30 - time.perf_counter())
                sent.append(time.perf_counter())
                await socket.send(line)
            await socket.send('{"type":"end"}')

        writer = asyncio.create_task(write())
        async for text in socket:
            now, message = time.perf_counter(), json.loads(text)
            if message["type"] == "prediction":
                delays.append(now - sent[round(message["t"] * 30)])
        await writer
    assert message["frames"] == len(lines), "frames were lost"
    return delays


async def latency(url: str, streams: int, seconds: float) -> str:
    lines = [encode(frame_message(frame)) for frame in exercising(seconds)]
    runs = await asyncio.gather(*(sender(url, name, lines) for name in range(streams)))
    median, p99 = np.percentile(np.concatenate(runs), [50, 99]) * 1e3
    return f"median {median:.2f} ms, p99 {p99:.2f} ms"


def main() -> None:
    print(machine.describe())
    start = time.perf_counter()
    with running_server() as (url, _), tempfile.TemporaryDirectory() as folder:
        print(f"serve, to ready: {time.perf_counter() - start:.1f} s")
        for streams in (1, 100):
            print(f"latency, {streams} streams for 60 s: {asyncio.run(latency(url, streams, 60))}")
        clip, hour = Path(folder, "clip.jsonl"), Path(folder, "hour.jsonl")
        write_frames(clip, exercising(3))
        write_frames(hour, exercising(3600))
        with httpx.Client(base_url=url, timeout=None) as http:

            def post(route: str, path: Path) -> None:
                http.post(route, content=path.read_bytes()).raise_for_status()

            def run(*arguments: object) -> None:
                subprocess.run([KINACT, *map(str, arguments)], capture_output=True, check=True)

            for name, job in {
                "/v1/classify, 3 s clip": lambda: post("/v1/classify", clip),
                "/v1/detect, 1 hour": lambda: post("/v1/detect", hour),
                "kinact --help": lambda: run("--help"),
                "kinact classify, 3 s clip": lambda: run("classify", clip),
                "kinact detect, 1 hour": lambda: run("detect", hour),
            }.items():
                print(f"{name}: {machine.race({name: job}, rounds=1, seconds=2)[name]:.3f} s")


if __name__ == "__main__":
    main()
