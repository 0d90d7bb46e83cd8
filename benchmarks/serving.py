"""Latency and streams held, on loopback. The server has one core, and the load another."""

import asyncio
import tempfile
import time
from pathlib import Path

import psutil
import torch
import uvloop

import machine
import network
from kinact_core.writing import write_frames
from load import exercising, latency, running_server

LIMIT_MS = 33


async def streams_held(url: str, server: psutil.Process) -> int:
    """Short trials find the neighbourhood, and then a whole minute has to hold."""
    streams = 100
    while (await latency(url, streams + 50, 8))[1] <= LIMIT_MS:
        streams += 50
    while True:
        trial, memory = asyncio.create_task(latency(url, streams, 60)), []
        while not (await asyncio.wait([trial], timeout=14))[0]:
            memory.append(f"{server.memory_info().rss / 1e6:.0f}")
        median, p99 = trial.result()
        print(f"  {streams}: median {median:.1f} ms, p99 {p99:.1f} ms; {', '.join(memory)} MB")
        if p99 <= LIMIT_MS or streams <= 25:
            return streams
        streams -= 25


async def upload_under_load(url: str, hour: Path) -> None:
    live = asyncio.create_task(latency(url, 100, 15))
    await asyncio.sleep(1.5)
    start = time.perf_counter()
    curl = await asyncio.create_subprocess_exec(
        "curl", "-sSf", "-o", "/dev/null", "-X", "POST", "-T", hour, f"{url}/v1/detect"
    )
    assert await curl.wait() == 0
    seconds, (_, p99) = time.perf_counter() - start, await live
    print(f"an hour's upload and 100 streams: {3600 / seconds:.0f}x real time, p99 {p99:.1f} ms")


def main() -> None:
    print(machine.describe())
    network.one_thread()
    with torch.inference_mode():
        rival_step = min(machine.race(network.rival_steppers(1), rounds=3, seconds=0.3).values())
        rival_batch = min(machine.race(network.rival_steppers(4), rounds=3, seconds=0.3).values())
    start = time.perf_counter()
    with running_server() as (url, pid), tempfile.TemporaryDirectory() as folder:
        print(f"serve, to ready: {time.perf_counter() - start:.1f} s")
        write_frames(hour := Path(folder, "hour.jsonl"), exercising(3600))
        server, load = psutil.Process(pid), psutil.Process()
        first, second = load.cpu_affinity()[:2]
        server.cpu_affinity([first])
        for process in load, *server.children():
            process.cpu_affinity([second])
        median, p99 = uvloop.run(latency(url, 1, 60))
        print(f"one stream: median {median:.2f} ms, p99 {p99:.2f} ms")
        held = uvloop.run(streams_held(url, server))
        allowed = max(1 / rival_step, 4 / rival_batch) / 30
        print(
            f"streams held: {held}, {held / allowed:.0f}x the {allowed:.1f} that CoST-GCN* allows"
        )
        uvloop.run(upload_under_load(url, hour))


if __name__ == "__main__":
    main()
