"""One repetition as named numbers, its *statistics*, which training and judging both go by."""

import math
from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.angles import ANGLES
from kinact_core.skeleton.joints import Floats
from kinact_models.form.swing import Swing, find_swing

# For each angle: how far it moves, its mean while the main angle is near its peak, and how far that
# is from where it began.
_OF_EACH_ANGLE = ("range", "top", "change")
# Times and ratios are taken as logarithms, and scaled so that they spread about as degrees do.
OF_THE_WHOLE = ("peak", "range", "lean", "out", "hold", "back", "length", "wobble")
STATISTICS = (*(f"{angle}.{kind}" for kind in _OF_EACH_ANGLE for angle in ANGLES), *OF_THE_WHOLE)
STATISTIC_AT = {name: at for at, name in enumerate(STATISTICS)}

_TOP_SHARE = 0.75  # of the main angle's range
_LOG_SCALE = 30
_LOG_OFFSET = 0.2  # so that a time of zero has a logarithm
_STRAIGHT_KNEE_DEGREES = 30

_FORWARD, _SIDE = ANGLES.index("trunk_forward"), ANGLES.index("trunk_side")
_LEGS = [(ANGLES.index(f"hip_{side}"), ANGLES.index(f"knee_{side}")) for side in ("left", "right")]


class Repetition(NamedTuple):
    trace: Floats  # (steps, ANGLES)
    rate_hz: float
    angle: str  # the main one
    rises: bool  # from its rest to its peak
    swing: Swing

    @classmethod
    def of(
        cls,
        trace: Floats,
        rate_hz: float,
        angle: str,
        rises: bool,
        peak_within: slice = slice(None),
    ) -> "Repetition | None":
        """None if the main angle was not seen."""
        degrees = trace[:, ANGLES.index(angle)]
        if math.isnan(degrees[0]):
            return None
        return cls(trace, rate_hz, angle, rises, find_swing(degrees, rises, peak_within))

    def seconds(self) -> list[float | None]:
        """Out, hold and back. A hold is known only between the two others."""
        _, _, leaves, arrives, turns_back, returns = self.swing
        out = None if leaves is None else arrives - leaves
        back = None if returns is None else returns - turns_back
        hold = None if out is None or back is None else turns_back - arrives
        return [None if steps is None else steps / self.rate_hz for steps in (out, hold, back)]

    def statistics(self) -> Floats:
        """One for each of `STATISTICS`, or NaN where the source cannot give it."""
        swing = self.swing
        last = swing.turns_back if swing.returns is None else swing.returns
        moving = self.trace[int(swing.leaves or 0) : math.ceil(last) + 1]
        degrees = moving[:, ANGLES.index(self.angle)]
        size = abs(swing.peak - swing.rest)
        top = moving[abs(degrees - swing.peak) <= (1 - _TOP_SHARE) * size].mean(axis=0)
        out, hold, back = self.seconds()
        travelled = float(np.abs(degrees[1:] - degrees[:-1]).sum())
        ways = 1 if hold is None else 2
        whole = {
            "peak": swing.peak if self.rises else -swing.peak,
            "range": size,
            "lean": _lean(moving, top.tolist()),
            "out": _logarithm(out),
            "hold": _logarithm(hold),
            "back": _logarithm(back),
            "length": _logarithm(
                None if out is None or hold is None or back is None else out + hold + back
            ),
            "wobble": _logarithm(travelled / ways / max(size, 1)),
        }
        # Standing up has no way back, and is judged together with the sitting down before it.
        whole_way = self.trace if swing.returns is None else moving
        ranges = whole_way.max(axis=0) - whole_way.min(axis=0)
        return np.concatenate([ranges, top, top - moving[0], [whole[key] for key in OF_THE_WHOLE]])


def _lean(moving: Floats, top: list[float]) -> float:
    """How far the trunk leans: from where it began, to a side, or over straight legs.

    A sensor may look up or down, so a steady lean forwards or back is known only by the legs.
    """
    forward, side = moving[:, _FORWARD], moving[:, _SIDE]
    leans = [float(np.hypot(forward - forward[0], side - side[0]).max()), abs(top[_SIDE])]
    if all(top[knee] < _STRAIGHT_KNEE_DEGREES for _, knee in _LEGS):
        leans.append(min(abs(top[_FORWARD]), *(top[hip] for hip, _ in _LEGS)))
    return max(leans)


def _logarithm(value: float | None) -> float:
    return math.nan if value is None else _LOG_SCALE * math.log(value + _LOG_OFFSET)
