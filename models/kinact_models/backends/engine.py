"""An engine runs one model for many bodies, a step at a time, and keeps each body's state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinact_core.protocol.errors import BadModel
from kinact_core.skeleton.joints import Floats, Ints
from kinact_models.network.features import Features
from kinact_models.network.reading import Reading, read_outputs
from kinact_models.store.model_file import Model

_FIRST_ROWS = 8


Slot = int  # one body's row of an engine's state, from `new_slot` until `release`


Outputs = tuple[Floats, Floats]  # the logits and each joint's trust, with a row for each body


class Result(NamedTuple):
    reading: Reading
    trust: list[float]  # one per joint of the model, rounded as in a message


class Engine(ABC):
    """Not thread-safe. A body's result does not depend on who shares its batch."""

    device: str
    works_in_background = False  # whether `wait` has anything to wait for

    def __init__(self, model: Model, max_batch: int) -> None:
        self.model, self._max_batch = model, max_batch
        self._features = Features(model.config)
        self._free_rows: list[int] = []
        self._memories = self._features.new_memory(0)  # a row for each slot

    @property
    def slots_in_use(self) -> int:
        return len(self._memories) - len(self._free_rows)

    def new_slot(self) -> Slot:
        if not self._free_rows:
            before = len(self._memories)
            rows = max(_FIRST_ROWS, 2 * before)
            self._grow(rows)
            self._free_rows += reversed(range(before, rows))
            more = self._features.new_memory(rows - before)
            self._memories = np.concatenate([self._memories, more])
        slot = self._free_rows.pop()
        self._memories[slot] = self._features.new_memory()[0]
        self._clear(slot)
        return slot

    def release(self, slot: Slot) -> None:
        self._free_rows.append(slot)

    def step(self, slots: Sequence[Slot], poses: Sequence[Floats]) -> list[Result]:
        """Advance the body in each slot by its pose, which is (25, 3)."""
        outputs = self.start_step(slots, poses)
        self.wait()
        return self.results(outputs)

    def start_step(self, slots: Sequence[Slot], poses: Sequence[Floats]) -> list[Outputs]:
        """The first part of `step`. A GPU fills the outputs later: `wait` before `results`."""
        rows = np.array(slots)
        x = self._features.of_bodies(np.array(poses, np.float64), self._memories, rows)
        return self._start(x, rows)

    def wait(self) -> None:  # noqa: B027
        """Until the steps that were started are done. Any thread may call this."""

    def results(self, outputs: list[Outputs]) -> list[Result]:
        results = []
        trust_from = 1 + len(self.model.config.labels)
        for logits, trust in outputs:
            for own in read_outputs(logits, trust).tolist():
                if math.isnan(own[0]):
                    raise BadModel(f"model: {self.model.name!r} gives numbers that are not finite")
                results.append(Result(Reading(own[1:trust_from], own[0]), own[trust_from:]))
        return results

    def run(self, x: Floats, slots: Sequence[Slot] | Ints) -> Outputs:
        """Advance `slots` by features: `x` is (bodies, joints, FEATURES)."""
        outputs = self._start(np.ascontiguousarray(x), np.asarray(slots))
        self.wait()
        if len(outputs) == 1:
            return outputs[0]
        logits, trust = map(np.concatenate, zip(*outputs, strict=True))
        return logits, trust

    def _start(self, x: Floats, rows: Ints) -> list[Outputs]:
        size = self._max_batch
        if len(rows) <= size:
            return [self._run(x, rows)]
        return [self._run(x[at : at + size], rows[at : at + size]) for at in range(0, len(x), size)]

    @abstractmethod
    def _run(self, x: Floats, rows: Ints) -> Outputs:
        """Start a step of at most `max_batch` bodies."""

    @abstractmethod
    def _grow(self, rows: int) -> None:
        """Make the state this many rows long."""

    @abstractmethod
    def _clear(self, row: int) -> None:
        """Let the next body in this row start afresh."""
