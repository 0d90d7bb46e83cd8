"""One angle's way out and back within a repetition."""

import math
from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.joints import Floats

# An angle is at rest, or at its peak, within this share of its range, or these degrees if more.
_NEAR_SHARE = 0.1
_NEAR_DEGREES = 3.0
_MAX_NEAR_SHARE = 0.3
_WHOLE_WAY_SHARE = 0.5  # the way back must be this share of the way out, to count as one
_SEEN_START_SHARE = 0.6  # and the way out this share of the way back, if it begins with the steps


class Swing(NamedTuple):
    """The last four are fractional steps: 2.5 is half way from step 2 to step 3."""

    rest: float
    peak: float
    leaves: float | None  # None if it was on its way already
    arrives: float
    turns_back: float
    returns: float | None  # None if it stays


def find_swing(degrees: Floats, rises: bool, peak_within: slice = slice(None)) -> Swing:
    """The largest rise and fall of finite `degrees`, or the largest fall and rise."""
    sign = 1 if rises else -1
    way = sign * degrees
    rise = way - np.minimum.accumulate(way)
    fall = way - np.minimum.accumulate(way[::-1])[::-1]
    # The rise weighs more: of sitting down and standing up again, the standing up is meant.
    top = (peak_within.start or 0) + int((2 * rise + fall)[peak_within].argmax())
    bottom = int(way[: top + 1].argmin())
    end = top + int(way[top:].argmin())
    values: list[float] = way.tolist()
    first, peak, last = values[bottom], values[top], values[end]
    was_on_its_way = bottom == 0 and peak - first < _SEEN_START_SHARE * (peak - last)
    rest = last if was_on_its_way else first
    size = peak - rest
    near = min(max(_NEAR_SHARE * size, _NEAR_DEGREES), _MAX_NEAR_SHARE * size)

    arrives = _crossing(values, peak - near, bottom, top)
    turns_back = _crossing(values, peak - near, end, top)
    leaves = returns = None
    if not was_on_its_way:
        leaves = _crossing(values, rest + near, math.ceil(arrives), bottom)
    if peak - last > _WHOLE_WAY_SHARE * size:
        returns = _crossing(values, max(last, rest) + near, int(turns_back), end)
        returns = max(returns, turns_back)
    return Swing(sign * rest, sign * peak, leaves, arrives, turns_back, returns)


def _crossing(values: list[float], level: float, first: int, last: int) -> float:
    """Where the values first pass `level`, going from one step to another; or else `first`."""
    onwards = 1 if last > first else -1
    for step in range(first, last, onwards):
        here, there = values[step] - level, values[step + onwards] - level
        if here * there <= 0 and here != there:
            return step + onwards * here / (here - there)
    return float(first)
