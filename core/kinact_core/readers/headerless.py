"""The columns of a table that names no joints, from their number and the kinds of their values."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from kinact_core.errors import BadRecording
from kinact_core.readers.cells import Sheet, is_number
from kinact_core.readers.clock import parse_time
from kinact_core.readers.columns import STATES, Columns, Skeleton, state_key

_ORDERS = {25: "Kinect v2", 20: "Kinect v1"}
_MAX_STRIDE = 12  # columns per joint: orientations and pixels may follow x, y and z
_MAX_EXTRAS = 5  # columns before or after the joints: times, numbers, ids, labels


def positional_columns(sheet: Sheet) -> list[Columns]:
    line, row = sheet.sample[0]
    width = max(at for at in range(len(row)) if sheet.column(at)) + 1
    first = next(
        (at for at, cells in sheet.top if len(cells) == len(row) and _is_empty_frame(cells)), line
    )
    if found := list(_candidates(sheet, width, first)):
        return found
    if width == 66:
        raise BadRecording(
            f"line {line}: 66 numbers are 22 joints, as in UI-PRMD, whose rows are offsets from "
            "each joint's parent; they need the matching angles file to become positions"
        )
    raise BadRecording(
        f"line {line}: no header names the joints, and {width} columns are not 25 or 20 joints"
    )


def _is_empty_frame(cells: list[str]) -> bool:
    return (
        bool(re.match(r"\s*(-?\d|nan|-inf)", cells[0], re.IGNORECASE))
        and len(set(cells)) <= _MAX_EXTRAS + 2
    )


def _candidates(sheet: Sheet, width: int, first_line: int) -> Iterator[Columns]:
    values = [sheet.column(at) for at in range(width)]
    numeric = [any(map(is_number, column[:20])) or not column for column in values]
    extra = [_is_extra(column) for column in values]
    is_state = [{*map(state_key, set(column))} <= STATES.keys() for column in values]
    for size, order in _ORDERS.items():
        # Stride 1 is all of x, then all of y, then all of z.
        for stride, apart in ((1, size), *((stride, 1) for stride in range(3, _MAX_STRIDE + 1))):
            for start in range(_MAX_EXTRAS + 1):
                xyz = [start + j * stride + axis * apart for j in range(size) for axis in range(3)]
                end = xyz[-1] + 1 + max(stride - 3, 0)
                outside = [*range(start), *range(end, width)]
                if not xyz[-1] < width <= end + _MAX_EXTRAS or not all(extra[at] for at in outside):
                    continue
                if not all(numeric[at] for at in xyz) or all(is_state[at] for at in xyz[::3]):
                    continue
                skeleton = Skeleton("1", size, list(range(size)), xyz)
                for offset in (*range(3, stride), *range(-1, 2 - stride, -1)):
                    states = [at + offset for at in xyz[::3]]
                    if all(0 <= at < width and is_state[at] for at in states) and any(
                        state_key(values[at][0]) in ("2", "tracked") for at in states if values[at]
                    ):
                        skeleton = replace(skeleton, states=states, meanings=STATES)
                        outside = [at for at in outside if at not in states]
                        break
                note = f"{size} joints in the {order} order, as no header names them"
                columns = Columns(
                    f"table:{size}x{stride}+{start}", first_line, [skeleton], notes=(note,)
                )
                yield _with_roles(columns, {at: values[at] for at in outside})


def _numbers(column: list[str]) -> list[float] | None:
    try:
        return [parse_time(cell) for cell in column]
    except ValueError:
        return None


def _is_extra(column: list[str]) -> bool:
    """Text, whole numbers or a clock, and so no coordinate."""
    numbers = _numbers(column)
    return numbers is None or all(n % 1 == 0 for n in numbers) or _rises(numbers)


def _rises(numbers: list[float]) -> bool:
    falls = sum(b < a for a, b in pairwise(numbers))
    return falls <= len(numbers) // 50 and len(set(numbers)) > 1


def _with_roles(columns: Columns, extras: dict[int, list[str]]) -> Columns:
    """A column that rises is a frame number or a clock. One that alternates tells bodies apart."""
    time = number = body = None
    for at, column in extras.items():
        numbers = _numbers(column)
        if numbers and _rises(numbers):
            steps = [b - a for a, b in pairwise(numbers) if b > a] or [0]
            counts = statistics.median(steps) == 1 and len(steps) > len(numbers) / 7
            if counts and ":" not in column[0]:
                number = at
            elif time is None or len(set(column)) > len(set(extras[time])):
                time = at
        elif (
            1 < len(set(column)) <= 12
            and sum(a != b for a, b in pairwise(column)) > len(column) / 4
        ):
            body = at
    unit = "seconds" if time is not None and ":" in extras[time][0] else None
    return replace(columns, time=time, time_unit=unit, number=number, body=body)
