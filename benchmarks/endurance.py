"""Eight hours of one body on one connection, at full speed: finite, flat, and as good at the end.

Every hour plays the same movement, so only the age of the state differs. With a data folder as
the argument, that is its real takes end to end; without, the simulated person.
"""

import asyncio
import json
import sys
from bisect import bisect
from collections.abc import Iterator
from itertools import cycle, takewhile
from pathlib import Path

import psutil

from harness import machine
from harness.load import running_server
from kinact import AsyncClient, paced
from kinact_core.protocol.frames import Frame
from kinact_core.recordings.labels import Span
from kinact_core.simulation.person import SimulatedPerson
from kinact_training.data.folder import read_data_folder
from kinact_training.evaluation.measures import Tally

HOURS, HOUR = 8, 3600.0
MAY_BE_NULL = dict.fromkeys(("event", "degrees", "measures", "continues"), 0)


def simulated_hour() -> tuple[list[Frame], list[Span]]:
    person = SimulatedPerson(11)
    frames = list(takewhile(lambda frame: frame.t < HOUR, person.perform(person.routine())))
    return frames, person.spans[:-1]


def real_hour(folder: Path) -> tuple[list[Frame], list[Span]]:
    """Gaps over a second are closed up, so that the server's clock and state never restart."""
    frames, spans = [], []
    for example in cycle(read_data_folder(folder)):
        own, times = list(example.frames()), [frames[-1].t + 0.1 if frames else 0.0]
        recorded = [frame.t for frame in own]
        for at in range(1, len(own)):
            times.append(times[-1] + min(recorded[at] - recorded[at - 1], 1.0))
        if times[-1] >= HOUR:
            return frames, spans
        frames += [Frame(t, frame.bodies) for t, frame in zip(times, own, strict=True)]
        for start, end, label, *_ in example.spans:
            spans.append(
                Span(*(times[bisect(recorded, t + 1e-4) - 1] for t in (start, end)), label)
            )
    raise ValueError("no recordings")


async def run(url: str, server: psutil.Process, frames: list[Frame], spans: list[Span]) -> None:
    period = round(frames[-1].t + 0.1, 1)

    def all_hours() -> Iterator[Frame]:
        for hour in range(HOURS):
            yield from (Frame(t + hour * period, bodies) for t, bodies in frames)

    events, memory = [], {}
    async for message in AsyncClient(url).send(paced(all_hours(), speed=0)):
        # The server writes a number that is not finite as null.
        assert "null" not in (text := json.dumps(message | MAY_BE_NULL)), text
        if message["type"] == "event" and message["phase"] == "ended":
            events.append(message)
            memory[message["end"] // period] = server.memory_info().rss / 1e6
    for hour in range(HOURS):
        tally, offset = Tally(), hour * period
        own = [event for event in events if event["decided_at"] // period == hour]
        tally.add(own, [Span(a + offset, b + offset, label) for a, b, label, *_ in spans], 0)
        f1 = tally.measures()["event_f1"]
        print(f"hour {hour + 1}: all finite, event F1 {f1:.4f}, server {memory[hour]:.1f} MB")


def main() -> None:
    print(machine.describe())
    frames, spans = real_hour(Path(sys.argv[1])) if sys.argv[1:] else simulated_hour()
    with running_server() as (url, pid):
        asyncio.run(run(url, psutil.Process(pid), frames, spans))


if __name__ == "__main__":
    main()
