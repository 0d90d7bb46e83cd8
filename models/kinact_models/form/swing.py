"""One angle's way out and back within a repetition."""

from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.joints import Floats

# An angle is at rest, or at its peak, within this share of its range, or these degrees if more.
_NEAR_SHARE = 0.1
_NEAR_DEGREES = 3.0
_MAX_NEAR_SHARE = 0.3
_RETURNED_SHARE = 0.5  # of the range: an angle that comes back less far has no way back


class Swing(NamedTuple):
    """The last four are fractional steps: 2.5 is half way from step 2 to step 3."""

    rest: float
    peak: float
    leaves: float
    arrives: float
    turns_back: float
    returns: float | None


def find_swing(degrees: Floats, rises: bool) -> Swing:
    """The largest rise, or the largest fall, of finite `degrees`."""
    sign = 1 if rises else -1
    way = sign * degrees
    top = int((way - np.minimum.accumulate(way)).argmax())
    bottom = int(way[: top + 1].argmin())
    end = top + int(way[top:].argmin())
    values: list[float] = way.tolist()
    rest, peak, last = values[bottom], values[top], values[end]
    size = peak - rest
    near = min(max(_NEAR_SHARE * size, _NEAR_DEGREES), _MAX_NEAR_SHARE * size)

    arrives = _crossing(values, peak - near, bottom, top)
    leaves = _crossing(values, rest + near, int(np.ceil(arrives)), bottom)
    turns_back = _crossing(values, peak - near, end, top)
    returns = None
    if peak - last > _RETURNED_SHARE * size:
        returns = _crossing(values, max(last, rest) + near, int(turns_back), end)
    return Swing(sign * rest, sign * peak, leaves, arrives, turns_back, returns)


def _crossing(values: list[float], level: float, first: int, last: int) -> float:
    """Where the values first pass `level`, going from one step to another; or else `first`."""
    onwards = 1 if last > first else -1
    for step in range(first, last, onwards):
        here, there = values[step] - level, values[step + onwards] - level
        if here * there <= 0 and here != there:
            return step + onwards * here / (here - there)
    return float(first)
