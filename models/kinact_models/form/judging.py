"""A repetition's quality and faults: how its statistics depart from those of correct takes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.angles import limb_and_side
from kinact_core.skeleton.joints import Floats
from kinact_models.form.repetition import STATISTIC_AT
from kinact_models.store.config import ActionForm

FAULT_LOG_ODDS = 1.5  # what each fault takes from the quality
_ORDINARY_DEPARTURE = 0.12  # about the mean of `departures` among correct takes
_LEAST_KNOWN_WEIGHT = 0.5  # the share of the weights that a quality needs statistics for
_BELOW_AND_ABOVE = np.array([-1.0, 1.0])

_SPREADS = 3.0  # a fault is this many spreads from the median, and at least its own least degrees
_SMALL_SHARES = (0.35, 0.55)  # a range may always fall short by the first, and never by the second
_STRAIGHT_DEGREES = 50  # an elbow or a knee that usually bends less is meant to be straight


class _Excess(NamedTuple):
    """The fault of a statistic that is too high."""

    code: str
    statistic: str  # {limb} and {side} are those of the main angle
    least_degrees: float
    main_angles: tuple[str, ...]  # how the names of those that it applies to begin
    if_usually_under: float = math.inf


_EXCESSES = (
    _Excess("trunk_lean", "lean", 11, ("",)),
    _Excess("bent_elbow", "elbow_{side}.top", 45, ("shoulder",), _STRAIGHT_DEGREES),
    _Excess("bent_knee", "knee_{side}.top", 40, ("hip",), _STRAIGHT_DEGREES),
    _Excess("swinging_arm", "shoulder_{side}.range", 50, ("elbow",)),
    _Excess("uneven_sides", "{limb}_difference.top", 25, ("shoulder_both", "elbow_both")),
)


def departures(statistics: Floats, usual: Floats) -> Floats:
    """(..., n) as (..., n, 2): how far each is below and above the usual, less what is ordinary.

    `usual` has a `Usual` in each row. The logarithm keeps one wild statistic from outweighing all.
    """
    away = statistics - usual[:, 0]
    in_spreads = np.maximum(away[..., None] * _BELOW_AND_ABOVE, 0) / usual[:, 1:3]
    return np.asarray(np.log1p(in_spreads * in_spreads) / 2 - _ORDINARY_DEPARTURE)


class Judge:
    """Of one action. It takes `Repetition.statistics`, of which some may be NaN."""

    def __init__(self, form: ActionForm) -> None:
        self._bias = form.bias
        self._judged = np.array([STATISTIC_AT[name] for name in form.usual])
        self._usual = np.array(list(form.usual.values()))
        self._weights = self._usual[:, 3:]
        self._shares = self._weights.sum(axis=1) / (self._weights.sum() or 1)
        self._lower_limits = list(_lower_limits(form))
        self._upper_limits = list(_upper_limits(form))

    def faults(self, statistics: Floats) -> list[str]:
        found = [code for code, at, limit in self._upper_limits if statistics[at] > limit]
        if self._lower_limits and all(statistics[at] < limit for at, limit in self._lower_limits):
            return ["small_range", *found]
        return found

    def quality(self, statistics: Floats, fault_count: int) -> float | None:
        """From 0 to 1. An unknown statistic counts as ordinary, unless too many are unknown."""
        own = statistics[self._judged]
        known = ~np.isnan(own)
        if self._shares @ known < _LEAST_KNOWN_WEIGHT:
            return None
        penalty = float((self._weights * departures(own, self._usual))[known].sum())
        log_odds = self._bias - penalty - FAULT_LOG_ODDS * fault_count
        return (1 + math.tanh(log_odds / 2)) / 2


def _lower_limits(form: ActionForm) -> Iterator[tuple[int, float]]:
    """A small repetition is under both, so an arm that starts from an armrest has no fault."""
    if form.usual.keys() >= {"peak", "range"}:
        least, most = (share * form.usual["range"].median for share in _SMALL_SHARES)
        for name in "peak", "range":
            usual = form.usual[name]
            allowed = min(max(_SPREADS * usual.spread_below, least), most)
            yield STATISTIC_AT[name], usual.median - allowed


def _upper_limits(form: ActionForm) -> Iterator[tuple[str, int, float]]:
    limb, side = limb_and_side(form.angle)
    for fault in _EXCESSES:
        name = fault.statistic.format(limb=limb, side=side)
        usual = form.usual.get(name)
        applies = form.angle.startswith(fault.main_angles)
        if applies and usual and usual.median < fault.if_usually_under:
            allowed = max(_SPREADS * usual.spread_above, fault.least_degrees)
            yield fault.code, STATISTIC_AT[name], usual.median + allowed
