"""Endless streams side by side, cut into the stretches that one update sees."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kinact_core.skeleton.joints import indices
from kinact_models.network.features import Features
from kinact_models.store.config import ModelConfig
from kinact_training.augment.sensor.noise import disturb
from kinact_training.augment.streams import StreamMaker
from kinact_training.recipe import Recipe

Seed = Sequence[int]

_STREAM_SECONDS = (3.0, 18.0)  # the least and the most
# Of streams, that start in the state that the last one left, so the network meets very old states.
_INHERITED_STATE_SHARE = 0.2


class Batch(NamedTuple):
    """What one update sees."""

    x: Tensor  # (steps, streams, joints, FEATURES)
    labels: Tensor  # (steps, streams)
    progress: Tensor  # (steps, streams)
    weights: Tensor  # (steps, streams)
    bad: Tensor  # (steps, streams, joints): 1 where a joint was displaced or dropped
    carry: Tensor  # (1, streams): 0 where the network's state starts afresh

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(field.to(device) for field in self)


def batches(
    maker: StreamMaker, config: ModelConfig, recipe: Recipe, seeds: Sequence[Seed]
) -> Iterator[Batch]:
    """Each stream has its own seed, so it is the same whichever thread or process makes it."""
    columns = [_column(maker, config, recipe, np.random.default_rng(seed)) for seed in seeds]
    for side_by_side in zip(*columns, strict=True):
        fields = zip(*side_by_side, strict=True)
        yield Batch._make(torch.from_numpy(np.stack(field, axis=1)) for field in fields)


def _column(
    maker: StreamMaker, config: ModelConfig, recipe: Recipe, rng: np.random.Generator
) -> Iterator[tuple[Any, ...]]:
    """One stream after another, in stretches of one update. Each has the fields of `Batch`."""
    features, joints = Features(config), indices(config.network.joints)
    steps = recipe.schedule.steps
    while True:
        min_steps = round(rng.uniform(*_STREAM_SECONDS) * config.rate_hz)
        stream = maker.make(min_steps, multiple=steps, rng=rng)
        poses, bad = disturb(stream, joints, config.rate_hz, recipe.augmentation, rng)
        x = features(poses, features.new_memory())
        inherits_state = rng.random() < _INHERITED_STATE_SHARE
        for first in range(0, len(poses), steps):
            stretch = slice(first, first + steps)
            yield (
                x[stretch],
                stream.labels[stretch],
                stream.progress[stretch].astype(np.float32),
                stream.weights[stretch].astype(np.float32),
                bad[stretch, joints],
                np.array([first > 0 or inherits_state], np.float32),
            )
