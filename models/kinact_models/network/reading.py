"""What the network's logits say of one person at one step."""

from typing import NamedTuple

import numpy as np
from numba import njit

from kinact_core.skeleton.joints import Floats
from kinact_models.compiling import compiled
from kinact_models.store.config import PROGRESS_MARKS

DECIMALS = 5  # of the numbers in a message
_SCALE = 10.0**DECIMALS


class Reading(NamedTuple):
    probabilities: list[float]  # one for each label; the first is idle
    progress: float  # how far through the action, from 0 to 1

    @property
    def activity(self) -> float:
        """The share of the probabilities that is not idle."""
        return 1 - self.probabilities[0]


@compiled(error_model="numpy")
def read_outputs(logits: Floats, trust: Floats) -> Floats:
    """A row for each body: its progress, its probabilities, and its rounded trust.

    The progress is NaN if a logit is not finite.
    """
    labels = logits.shape[1] - PROGRESS_MARKS
    out = np.empty((len(logits), 1 + labels + trust.shape[1]))
    marks = np.empty(PROGRESS_MARKS)
    for body in range(len(logits)):
        _softmax(logits[body, :labels], out[body, 1 : 1 + labels])
        _softmax(logits[body, labels:], marks)
        out[body, 0] = _progress(marks) if np.isfinite(logits[body].sum()) else np.nan
        for joint in range(trust.shape[1]):
            out[body, 1 + labels + joint] = np.floor(trust[body, joint] * _SCALE + 0.5) / _SCALE
    return out


@njit(error_model="numpy")
def _progress(marks: Floats) -> float:
    """Only the likeliest mark and its neighbours count.

    Between two repetitions the first and last marks are both likely, and the mean of all would say
    half way.
    """
    peak = int(marks.argmax())
    weighted = total = 0.0
    for at in range(max(peak - 1, 0), min(peak + 2, PROGRESS_MARKS)):
        weighted += at * marks[at]
        total += marks[at]
    return weighted / total / (PROGRESS_MARKS - 1)


@njit(error_model="numpy")
def _softmax(logits: Floats, out: Floats) -> None:
    top = np.float64(logits.max())
    for at in range(len(logits)):
        out[at] = np.exp(logits[at] - top)
    total = out.sum()
    for at in range(len(logits)):
        out[at] /= total
