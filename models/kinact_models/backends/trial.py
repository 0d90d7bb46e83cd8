"""Trying a GPU against the CPU on the same work: does it agree, and is it quicker?"""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kinact_core.skeleton.joints import Floats
from kinact_models.backends.cpu.engine import MAX_BATCH
from kinact_models.backends.engine import Engine
from kinact_models.store.config import FEATURES

_CHECKED_STEPS = 5  # several, so that the state between steps is checked too
TOLERANCE = 0.01  # of a logit or a trust; rounding in float32 stays far below it
_TIMED_RUNS = 7


class Trial(NamedTuple):
    agrees: bool
    work: str  # what was timed, as in "a step of 24 bodies"
    cpu_seconds: float
    gpu_seconds: float


def try_serving(cpu: Engine, gpu: Engine) -> Trial:
    """On two new engines of one model, with the largest batch that the CPU runs at once."""
    joints = len(cpu.model.config.network.joints)
    shape = (_CHECKED_STEPS, MAX_BATCH, joints, FEATURES)
    steps = np.random.default_rng(0).standard_normal(shape, np.float32)
    expected, cpu_seconds = _results_and_seconds(cpu, steps)
    got, gpu_seconds = _results_and_seconds(gpu, steps)
    return Trial(
        agrees=np.allclose(got, expected, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True),
        work=f"a step of {MAX_BATCH} bodies",
        cpu_seconds=cpu_seconds,
        gpu_seconds=gpu_seconds,
    )


def median_seconds(work: Callable[[], object]) -> float:
    """`work` must have run before, and must wait for its result."""
    durations = []
    for _ in range(_TIMED_RUNS):
        start = time.perf_counter()
        work()
        durations.append(time.perf_counter() - start)
    return statistics.median(durations)


def _results_and_seconds(engine: Engine, steps: Floats) -> tuple[Floats, float]:
    rows = [engine.new_slot() for _ in range(MAX_BATCH)]
    results = np.array([np.hstack(engine.run(x, rows)) for x in steps])
    return results, median_seconds(lambda: engine.run(steps[0], rows))
