import asyncio
import time
from types import SimpleNamespace

import pytest

import kinact
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_server.runtime import calibration
from kinact_server.runtime.load import LoadMonitor, SenderThrottle
from support import (
    COUNTS,
    Server,
    refusal,
    until,
)


def test_past_its_load_the_server_refuses_newcomers_and_keeps_the_old(frames):
    with Server("--max-load", 0.0001) as server, server.connect("old?key=k") as old:
        assert "capacity" in refusal(server, "new", 1013)["message"]
        with pytest.raises(kinact.KinactError) as refused:
            next(kinact.Client(server.url).send(frames, "new"))
        assert refused.value.code == "busy"
        until(old, "hello")
        assert server.stream("old?key=k", frames)[-1]["counts"] == COUNTS


@pytest.mark.parametrize(("seconds_between", "has_capacity"), [(1 / 30, False), (0, True)])
def test_only_work_in_real_time_counts_as_load(seconds_between, has_capacity):
    async def scenario():
        load = LoadMonitor(0.1)
        throttle = SenderThrottle(load)
        measuring = asyncio.create_task(load.keep_measuring())
        frame = 0
        while time.thread_time() < end:
            busy = time.thread_time() + 0.001
            while time.thread_time() < busy:
                pass
            throttle.count(frame * seconds_between, stream_seconds=1 / 30, work=1)
            await throttle.give_way()
            frame += 1
        measuring.cancel()
        return load.share < 0.1

    end = time.thread_time() + 1.2
    assert asyncio.run(scenario()) == has_capacity


def test_an_event_loop_that_is_usually_late_has_no_capacity():
    def hold_up_the_loop():
        time.sleep(0.04)  # no processor time, so that only the lag can show it

    async def scenario():
        load = LoadMonitor(0.85)
        measuring = asyncio.create_task(load.keep_measuring())
        async with asyncio.timeout(20):
            while load.has_capacity():
                hold_up_the_loop()
                await asyncio.sleep(0)
        measuring.cancel()
        return load.share

    assert asyncio.run(scenario()) == 0


def test_waiting_for_a_gpu_is_no_part_of_a_streams_cost(engine, monkeypatch):
    waits = []
    slow = CpuEngine(engine.model)
    slow.wait = lambda: waits.append(1.0)
    monkeypatch.setattr(calibration, "time", SimpleNamespace(perf_counter=lambda: sum(waits)))
    assert calibration.stream_cost(slow) == 0 < len(waits)
