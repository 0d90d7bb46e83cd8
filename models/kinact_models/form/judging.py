"""A repetition's quality and faults: how its statistics depart from those of correct takes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.angles import limb_and_side
from kinact_core.skeleton.joints import Floats
from kinact_models.form.repetition import STATISTIC_AT
from kinact_models.store.config import ActionForm, Usual

_ORDINARY_DEPARTURE = 0.12  # the mean of `departures` among correct takes
_LEAST_KNOWN_WEIGHT = 0.5  # the share of the weights that a quality needs statistics for
FAULT_LOG_ODDS = 1.5  # what each fault takes from the quality

_SPREADS = 3.0  # a fault is this many spreads from the median, and at least its own least degrees
_SMALL_SHARES = (0.25, 0.55)  # a range may always fall short by the first, and never by the second
_STRAIGHT_DEGREES = 50  # an elbow or a knee that usually bends less is meant to be straight


class _Excess(NamedTuple):
    """A fault of a statistic that is too high."""

    code: str
    statistic: str  # {side} is that of the main angle
    of_limbs: tuple[str, ...] | None  # the main angles that it applies to; None for all
    least_degrees: float
    if_usually_under: float = math.inf


_EXCESSES = (
    _Excess("trunk_lean", "lean", None, 11),
    _Excess("bent_elbow", "elbow_{side}.top", ("shoulder",), 35, _STRAIGHT_DEGREES),
    _Excess("bent_knee", "knee_{side}.top", ("hip",), 40, _STRAIGHT_DEGREES),
    _Excess("swinging_arm", "shoulder_{side}.range", ("elbow",), 50),
    _Excess("uneven_sides", "{limb}_difference.top", ("shoulder", "elbow"), 25),
)


def departures(statistics: Floats, usual: Floats) -> Floats:
    """(..., n) as (..., n, 2): how far each is below and above the usual, less what is ordinary.

    `usual` has a `Usual` in each row. The logarithm keeps one wild statistic from outweighing all.
    """
    away = statistics - usual[:, 0]
    in_spreads = np.maximum(away[..., None] * (-1, 1), 0) / usual[:, 1:3]
    return np.asarray(np.log1p(in_spreads**2) / 2 - _ORDINARY_DEPARTURE)


def quality(statistics: Floats, form: ActionForm, fault_count: int) -> float | None:
    """From 0 to 1. A statistic that is NaN counts as ordinary, unless too many are."""
    usual = np.array(list(form.usual.values()))
    own = statistics[[STATISTIC_AT[name] for name in form.usual]]
    known, weights = ~np.isnan(own), usual[:, 3:]
    if weights[known].sum() < _LEAST_KNOWN_WEIGHT * weights.sum():
        return None
    penalty = float((weights * departures(own, usual))[known].sum())
    log_odds = form.bias - penalty - FAULT_LOG_ODDS * fault_count
    return (1 + math.tanh(log_odds / 2)) / 2


def faults(statistics: Floats, form: ActionForm) -> list[str]:
    """The codes. A statistic that is NaN gives none."""
    found = list(_excesses(statistics, form))
    return ["small_range", *found] if _is_small(statistics, form) else found


def _is_small(statistics: Floats, form: ActionForm) -> bool:
    """Both the peak and the range fall short: an arm that starts from an armrest is no fault."""
    if not form.usual.keys() >= {"peak", "range"}:
        return False
    least, most = (share * form.usual["range"].median for share in _SMALL_SHARES)

    def falls_short(name: str, usual: Usual) -> bool:
        allowed = min(max(_SPREADS * usual.spread_below, least), most)
        return bool(statistics[STATISTIC_AT[name]] < usual.median - allowed)

    return all(falls_short(name, form.usual[name]) for name in ("peak", "range"))


def _excesses(statistics: Floats, form: ActionForm) -> Iterator[str]:
    limb, side = limb_and_side(form.angle)
    for fault in _EXCESSES:
        if fault.of_limbs and limb not in fault.of_limbs:
            continue
        if "difference" in fault.statistic and side != "both":
            continue
        name = fault.statistic.format(limb=limb, side=side)
        usual = form.usual.get(name)
        if usual and usual.median < fault.if_usually_under:
            allowed = max(_SPREADS * usual.spread_above, fault.least_degrees)
            if statistics[STATISTIC_AT[name]] > usual.median + allowed:
                yield fault.code
