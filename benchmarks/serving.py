"""Latency and streams held, on loopback. The server has one core, and the load another."""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import psutil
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
    while streams:
        trial, memory = asyncio.create_task(latency(url, streams, 60)), []
        while not (await asyncio.wait([trial], timeout=14))[0]:
            memory.append(f"{server.memory_info().rss / 1e6:.0f}")
        median, p99 = trial.result()
        print(f"  {streams}: median {median:.1f} ms, p99 {p99:.1f} ms; {', '.join(memory)} MB")
        if p99 <= LIMIT_MS:
            break
        streams -= 25
    return streams


async def upload_under_load(url: str, hour: Path) -> None:
    """Only the latencies during the upload count."""
    uploading = False
    live = asyncio.create_task(latency(url, 100, 25, lambda: uploading))
    await asyncio.sleep(2)
    uploading, start = True, time.perf_counter()
    curl = await asyncio.create_subprocess_exec(
        "curl", "-sSf", "-o", "/dev/null", "-X", "POST", "-T", hour, f"{url}/v1/detect"
    )
    assert await curl.wait() == 0
    assert not live.done(), "the upload outlasted the load"
    uploading, seconds = False, time.perf_counter() - start
    _, p99 = await live
    print(f"an hour's upload and 100 streams: {3600 / seconds:.0f}x real time, p99 {p99:.1f} ms")


def main() -> None:
    print(machine.describe())
    network.one_thread()
    allowed: dict[str, float] = {}
    for bodies in (1, 4, 16, 32):
        times = network.fastest(machine.race(network.rival_steppers(bodies), rounds=3, seconds=0.1))
        allowed = {
            peer: max(bodies / each / 30, allowed.get(peer, 0)) for peer, each in times.items()
        }
    start = time.perf_counter()
    with running_server() as (url, pid), tempfile.TemporaryDirectory() as folder:
        print(f"serve, to ready: {time.perf_counter() - start:.1f} s")
        write_frames(hour := Path(folder, "hour.jsonl"), exercising(3600))
        server, load = psutil.Process(pid), psutil.Process()
        first, second = load.cpu_affinity()[:2]
        for thread in server.threads():
            os.sched_setaffinity(thread.id, [first])
        for process in load, *server.children():
            process.cpu_affinity([second])
        median, p99 = uvloop.run(latency(url, 1, 60))
        print(f"one stream: median {median:.2f} ms, p99 {p99:.2f} ms")
        held = uvloop.run(streams_held(url, server))
        print(f"streams held: {held}")
        for peer, streams in allowed.items():
            print(f"  {held / streams:.0f}x the {streams:.1f} that the step alone of {peer} allows")
        uvloop.run(upload_under_load(url, hour))


if __name__ == "__main__":
    main()
