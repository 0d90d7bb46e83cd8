"""One person's latest poses, and from them the measures of each repetition."""

import math
from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinact_core.protocol.messages import Measures, no_measures
from kinact_core.skeleton.angles import ANGLES
from kinact_core.skeleton.joints import Floats
from kinact_models.form import judging
from kinact_models.form.main_angle import choose_main_angle
from kinact_models.form.repetition import Repetition
from kinact_models.form.trace import Tracer
from kinact_models.store.config import ModelConfig

MARGIN_SECONDS = 0.5  # a repetition's rest is looked for this far before and after its event
_LONGEST_SECONDS = 120  # of a longer action, only this much at its end is measured

_tracer_of = lru_cache(maxsize=16)(Tracer)


class _Sample(NamedTuple):
    t: float
    pose: Floats
    trust: list[float]


class Meter:
    """It only keeps each step. The work is done once, when a repetition ends."""

    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._tracer = _tracer_of(config.network.joints)
        self._samples: deque[_Sample] = deque(maxlen=round(_LONGEST_SECONDS * config.rate_hz))
        self._kept_at_rest = math.ceil(MARGIN_SECONDS * config.rate_hz) + 1

    def add(self, t: float, pose: Floats, trust: list[float]) -> None:
        self._samples.append(_Sample(t, pose, trust))

    def rest(self) -> None:
        """No action is going on, so the next one needs only the last few steps."""
        while len(self._samples) > self._kept_at_rest:
            self._samples.popleft()

    def degrees(self, label: str) -> float | None:
        """That action's main angle at the last step."""
        form = self._config.form.get(label)
        if form is None:
            return None
        _, pose, trust = self._samples[-1]
        degrees = self._tracer.angles(pose[None], [trust]).item(ANGLES.index(form.angle))
        return None if math.isnan(degrees) else round(degrees, 1)

    def measures(self, label: str, start: float, end: float) -> Measures:
        form = self._config.form.get(label)
        trace = self._trace(start - MARGIN_SECONDS, end + MARGIN_SECONDS)
        if form:
            main: tuple[str, bool] | None = form.angle, form.rises
        else:
            main = choose_main_angle([trace], self._config.network.joints)
        if main is None:
            return no_measures()
        measures = no_measures(angle=main[0])
        repetition = Repetition.of(trace, self._config.rate_hz, *main)
        if repetition is None:
            return measures

        measures["rest_degrees"] = round(repetition.swing.rest, 1)
        measures["peak_degrees"] = round(repetition.swing.peak, 1)
        if label in self._config.decision.continuous:
            return measures
        out, hold, back = (_rounded(seconds, 2) for seconds in repetition.seconds())
        measures["out_seconds"], measures["hold_seconds"], measures["back_seconds"] = (
            out,
            hold,
            back,
        )
        if form and form.usual:
            statistics = repetition.statistics()
            measures["faults"] = faults = judging.faults(statistics, form)
            measures["quality"] = _rounded(judging.quality(statistics, form, len(faults)), 4)
        return measures

    def _trace(self, start: float, end: float) -> Floats:
        while len(self._samples) > 1 and self._samples[0].t < start:
            self._samples.popleft()
        samples = [sample for sample in self._samples if sample.t <= end] or [self._samples[0]]
        poses = np.array([sample.pose for sample in samples])
        return self._tracer.trace(poses, [sample.trust for sample in samples])


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)
