"""From rows with a clock in any unit, or none, to frames with seconds."""

import math
import re
import statistics
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from kinact_core.errors import BadRecording
from kinact_core.frames import MAX_BODIES, Frame
from kinact_core.readers.rows import Row

KINECT_FPS = 30.0
UNITS = {
    "seconds": 1.0,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "ticks of 100 ns": 1e-7,
    "nanoseconds": 1e-9,
}
_SAMPLE = 1000  # rows from which the clock is judged
_SAME_FRAME = 0.012  # seconds: the bodies of one frame are often stamped one after the other
_DAY = 86400
_CLOCK_TEXT = re.compile(
    r"(?:(\d+) days?[,.]? )?(?:(\d+):)?(\d+):(\d+)(?:[.,:](\d+))?\s*([ap]m)?", re.IGNORECASE
)


def parse_time(text: str) -> float:
    """A number as it is, or a time of day or a duration as seconds. A date is ignored."""
    if ":" not in text:
        return float(text)
    if not (match := _CLOCK_TEXT.search(text)):
        raise ValueError(text)
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups()[:4])
    if match[6]:
        hours = hours % 12 + 12 * (match[6].lower() == "pm")
    return days * _DAY + hours * 3600 + minutes * 60 + seconds + float(f"0.{match[5] or 0}")


def to_frames(
    rows: Iterator[Row], unit: str | None, fps: float | None
) -> tuple[Iterator[Frame], list[str]]:
    """Also returns what was assumed. `fps` is for rows that have no usable clock."""
    sample = list(islice(rows, _SAMPLE))
    rows, steps = chain(sample, rows), _steps(sample)
    forward = [step for step in steps if step > 0]
    step = statistics.median(forward) if forward else math.nan
    coarse = len(forward) < 0.6 * len(steps)  # most frames share their time with the one before
    if forward and unit is None and not coarse and step <= 4 and all(s % 1 == 0 for s in forward):
        rows, forward = (row._replace(time=None, number=row.time) for row in rows), []
    if not forward:
        rate = fps or KINECT_FPS
        return _counted(rows, rate), [f"{rate:g} frames/s, as the file has no clock"]

    notes = ["the file's own clock, not the given frame rate"] if fps else []
    if unit is None:
        unit = _guess_unit(step * len(forward) / len(steps) if coarse else step)
        notes.append(f"time in {unit}, from the size of its steps")
    rows = _in_seconds(rows, UNITS[unit])
    if not coarse:
        return _grouped(rows, by_time=True), notes
    tick = min(forward) * UNITS[unit]
    notes.append(f"frames evenly spaced within each {tick:.3g} s, as the clock is no finer")
    return _spread(_grouped(rows, by_time=False), tick), notes


def _steps(rows: list[Row]) -> list[float]:
    """The differences in time from each frame to the next of the same body."""
    last: dict[str | None, float] = {}
    steps = []
    for row in [row for row in rows if row.bodies] or rows:
        if row.time is not None:
            if row.slot in last:
                steps.append(row.time - last[row.slot])
            last[row.slot] = row.time
    return steps


def _guess_unit(step: float) -> str:
    """A sensor's usual rates first, so that a step of 333333 is ticks, not slow microseconds."""
    for slowest, fastest in ((4, 40), (40, 1000), (0.4, 4)):
        for unit, seconds in UNITS.items():
            if slowest <= 1 / (step * seconds) < fastest:
                return unit
    raise BadRecording(f"time advances by {step:g} a frame, which fits no usual unit")


def _in_seconds(rows: Iterable[Row], seconds: float) -> Iterator[Row]:
    last, days = -math.inf, 0
    for bodies, time, number, slot in rows:
        if time is None:
            raise BadRecording(f"the frame after the one at {last:g} s has no time")
        time *= seconds
        days += last > _DAY - 60 and time < 60  # a time of day, past midnight
        last = time
        yield Row(bodies, round(time + days * _DAY, 6), number, slot)


def _counted(rows: Iterable[Row], fps: float) -> Iterator[Frame]:
    """By the frames' own numbers if they have them, since those show what was skipped."""
    first = None
    numbered = (row._replace(time=row.number) for row in rows)
    for count, (number, bodies) in enumerate(_grouped(numbered, by_time=False)):
        first = number if first is None else first
        yield Frame(round((count if math.isnan(number) else number - first) / fps, 6), bodies)


def _grouped(rows: Iterable[Row], by_time: bool) -> Iterator[Frame]:
    """Rows make one frame until the time or number moves on, or a body comes round again."""
    frame, number = None, None
    slots: set[str] = set()
    for row in rows:
        time = math.nan if row.time is None else row.time
        again = row.slot in slots and (bool(row.bodies) or not by_time)
        if frame and row.slot is not None and not again and row.number == number:
            together = not abs(time - frame.t) > _SAME_FRAME
        else:
            together = False
        if frame and together:
            frame.bodies.extend(row.bodies)
        else:
            if frame:
                yield frame
            frame, number, slots = Frame(time, list(row.bodies)), row.number, set()
        if len(frame.bodies) > MAX_BODIES:
            raise BadRecording(f"a frame has more than {MAX_BODIES} bodies")
        if row.slot is not None and (row.bodies or not by_time):
            slots.add(row.slot)
    if frame:
        yield frame


def _spread(frames: Iterable[Frame], tick: float) -> Iterator[Frame]:
    """The first and last ticks are only partly filled, so they take their neighbour's pace."""
    groups = (list(group) for _, group in groupby(frames, key=lambda frame: frame.t))
    before: list[Frame] = []
    group = next(groups, [])
    while group:
        after = next(groups, [])
        slots = len(group) if before and after else max(len(group), len(before), len(after))
        for at, (t, bodies) in enumerate(group, 0 if before else slots - len(group)):
            yield Frame(round(t + tick * at / slots, 6), bodies)
        before, group = group, after
