"""One person's latest poses, and from them the measures of each repetition."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from weakref import WeakKeyDictionary

import numpy as np

from kinact_core.protocol.messages import Measures, no_measures
from kinact_core.skeleton.angles import ANGLES
from kinact_core.skeleton.joints import Floats
from kinact_models.form.judging import Judge
from kinact_models.form.main_angle import choose_main_angle
from kinact_models.form.repetition import Repetition
from kinact_models.form.trace import Tracer, bridged, is_noisy, smoothed
from kinact_models.store.model_file import Model

_MARGIN_SECONDS = 0.5  # a repetition's rest is looked for this far before and after its event
_LONGEST_SECONDS = 120  # of a longer action, only this much at its end is measured
_HIDDEN_SECONDS = 0.5  # a peak is unknown if it is hidden for this long, and seen for less
_COLUMN_OF = {angle: column for column, angle in enumerate(ANGLES)}


class _Tools:
    """What all meters of one model share."""

    def __init__(self, model: Model) -> None:
        self.tracer = Tracer(model.config.network.joints)
        self.judges = {
            label: Judge(form) for label, form in model.config.form.items() if form.usual
        }


_tools_of: WeakKeyDictionary[Model, _Tools] = WeakKeyDictionary()


class Meter:
    """It only keeps each step. The work is done once, when a repetition ends."""

    def __init__(self, model: Model) -> None:
        self._config = config = model.config
        self._tools = _tools_of.get(model) or _tools_of.setdefault(model, _Tools(model))
        longest = round(_LONGEST_SECONDS * config.rate_hz)
        self._steps: deque[tuple[float, Floats, list[float]]] = deque(maxlen=longest)
        self._kept_at_rest = math.ceil(_MARGIN_SECONDS * config.rate_hz) + 1

    def add(self, t: float, pose: Floats, trust: list[float]) -> None:
        self._steps.append((t, pose, trust))

    def rest(self) -> None:
        """No action is going on, so the next one needs only the last few steps."""
        while len(self._steps) > self._kept_at_rest:
            self._steps.popleft()

    def degrees(self, label: str) -> float | None:
        """That action's main angle at the last step."""
        form = self._config.form.get(label)
        if form is None:
            return None
        _, pose, trust = self._steps[-1]
        degrees = self._tools.tracer.angles(pose[None], [trust]).item(_COLUMN_OF[form.angle])
        return None if math.isnan(degrees) else round(degrees, 1)

    def measures(self, label: str, start: float, end: float) -> Measures:
        angles, inside = self._angles(start, end)
        trace = bridged(angles)
        if noisy := is_noisy(trace):
            trace = smoothed(trace)
        form = self._config.form.get(label)
        main = (
            (form.angle, form.rises)
            if form
            else choose_main_angle([trace], self._config.network.joints)
        )
        if main is None:
            return no_measures()
        measures = no_measures(angle=main[0])
        repetition = Repetition.of(trace, self._config.rate_hz, *main, peak_within=inside)
        if repetition is None or self._peak_was_hidden(repetition, angles):
            return measures

        measures["rest_degrees"] = round(repetition.swing.rest, 1)
        measures["peak_degrees"] = round(repetition.swing.peak, 1)
        if label in self._config.decision.continuous:
            return measures
        out, hold, back = repetition.seconds()
        measures["out_seconds"] = _rounded(out, 2)
        measures["hold_seconds"] = _rounded(hold, 2)
        measures["back_seconds"] = _rounded(back, 2)
        if (judge := self._tools.judges.get(label)) and not noisy:
            statistics = repetition.statistics()
            measures["faults"] = faults = judge.faults(statistics)
            measures["quality"] = _rounded(judge.quality(statistics, len(faults)), 4)
        return measures

    def _peak_was_hidden(self, repetition: Repetition, angles: Floats) -> bool:
        """An arm that left the picture on its way up may have gone anywhere."""
        unseen = np.isnan(angles[:, _COLUMN_OF[repetition.angle]]).tolist()
        steps = round(_HIDDEN_SECONDS * self._config.rate_hz)
        first, end = math.ceil(repetition.swing.arrives), int(repetition.swing.turns_back) + 1
        around = unseen[max(first - steps, 0) : end + steps]
        return bool(sum(around) >= steps > unseen[first:end].count(False))

    def _angles(self, start: float, end: float) -> tuple[Floats, slice]:
        """With the margins, and which steps are the event's. Earlier ones are forgotten."""
        while len(self._steps) > 1 and self._steps[0][0] < start - _MARGIN_SECONDS:
            self._steps.popleft()
        times, poses, trust = zip(*self._steps, strict=True)
        count = max(bisect_right(times, end + _MARGIN_SECONDS), 1)
        first = min(bisect_left(times, start), count - 1)
        inside = slice(first, max(bisect_right(times, end), first + 1))
        return self._tools.tracer.angles(np.array(poses[:count]), trust[:count]), inside


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)
