"""Latency, a frame's cost and streams held. The server has one core, and the load another."""

import asyncio
import statistics
import time

import psutil
import uvloop

import network
from harness import machine
from harness.load import (
    BARE_SERVER,
    IN_STEP,
    OUT_OF_STEP,
    cost_of_a_frame,
    latency,
    running_server,
    share_cores,
)

LIMIT_MS = 33
FINEST_STEP = 25  # streams
COSTED_STREAMS = 140


async def streams_held(url: str, server: psutil.Process, spread: float) -> int:
    """They connect at once. Short trials find the neighbourhood, and then a minute must hold."""
    streams, more = 0, 200
    while more >= FINEST_STEP:
        if (await latency(url, streams + more, 12, spread=spread))[1] <= LIMIT_MS:
            streams += more
        more //= 2
    while streams:
        trial, memory = asyncio.create_task(latency(url, streams, 60, spread=spread)), []
        while not (await asyncio.wait([trial], timeout=14))[0]:
            memory.append(f"{server.memory_info().rss / 1e6:.0f}")
        median, p99 = trial.result()
        print(f"  {streams}: median {median:.1f} ms, p99 {p99:.1f} ms; {', '.join(memory)} MB")
        if p99 <= LIMIT_MS:
            break
        streams -= FINEST_STEP
    return streams


def frame_costs(servers: dict[str, tuple[str, int]]) -> dict[str, float]:
    """The median of three turns each."""
    turns: dict[str, list[float]] = {name: [] for name in servers}
    for _ in range(3):
        for name, (url, pid) in servers.items():
            turns[name].append(uvloop.run(cost_of_a_frame(url, pid, COSTED_STREAMS, 6)))
    return {name: statistics.median(costs) for name, costs in turns.items()}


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
    with running_server() as (url, pid):
        print(f"serve, to ready: {time.perf_counter() - start:.1f} s")
        with running_server(BARE_SERVER) as bare:
            share_cores(bare[1])
            server = share_cores(pid)
            costs = frame_costs({"kinact": (url, pid), "bare": bare})
        ratio = costs["kinact"] / costs["bare"]
        print(f"a frame: {costs['kinact'] * 1e6:.0f} µs, {ratio:.2f}x bare uvicorn's")
        median, p99 = uvloop.run(latency(url, 1, 20))
        print(f"one stream: median {median:.2f} ms, p99 {p99:.2f} ms")
        held = uvloop.run(streams_held(url, server, OUT_OF_STEP))
        print(f"streams held, each at its own point in an exercise: {held}")
        held = uvloop.run(streams_held(url, server, IN_STEP))
        print(f"streams held, all in step: {held}")
        for peer, streams in allowed.items():
            print(f"  {held / streams:.0f}x the {streams:.1f} that the step alone of {peer} allows")


if __name__ == "__main__":
    main()
