"""Where one example fits a longer movement, by subsequence dynamic time warping."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from kinact_core.skeleton.joints import Floats, Ints

# For each step of the example, the movement goes on by 0 to 3 steps. Any but 1 has a price.
_ADVANCES = (0, 1, 2, 3)
_PRICES = (0.03, 0.0, 0.01, 0.03)  # in the example's own spread
_LIMB_WEIGHT_POWER = 0.25  # a limb's weight is its movement in the example, to this power
_POSE_REMOVED = 0.7  # the share of the average pose that warping ignores, since people sit or stand
_SIZE_POWER = 0.6  # 0 would take a twitch for the whole movement, and 1 would miss a weak one
_NOISE = 0.002  # the spread of a body that holds still
_SHORTEST_SHARE = 0.35  # of the example's length
_SEPARATION_STEPS = 3  # of the ends of two matches


class Matches(NamedTuple):
    """They may overlap."""

    firsts: Ints
    lasts: Ints
    distances: Floats  # 0 for the same movement, and about 1 for an unrelated one or for stillness


def find_matches(example: Floats, limbs: Floats) -> Matches:
    """Both are (steps, limbs, 3)."""
    moving = np.sqrt(example.var(axis=0).sum(axis=-1) + _NOISE)
    weights = (moving / moving.max())[:, None] ** _LIMB_WEIGHT_POWER
    example, limbs = ((each * weights).reshape(len(each), -1) for each in (example, limbs))

    usual_pose = uniform_filter1d(limbs, 2 * len(example), axis=0)
    paths = _best_paths(
        _with_pace(example - _POSE_REMOVED * example.mean(axis=0)),
        _with_pace(limbs - _POSE_REMOVED * usual_pose),
    )
    paths = paths[paths[:, -1] - paths[:, 0] >= _SHORTEST_SHARE * (len(example) - 1)]
    return Matches(paths[:, 0], paths[:, -1], _distances(example[None], limbs[paths]))


def _with_pace(values: Floats) -> Floats:
    """Beside each step's values, their change from the step before to the step after."""
    padded = np.pad(values, ((1, 1), (0, 0)), mode="edge")
    return np.concatenate([values, padded[2:] - padded[:-2]], axis=1)


def _best_paths(example: Floats, values: Floats) -> Ints:
    """(matches, example's steps): the step of `values` that each step of the example falls on."""
    spread = example.var(axis=0).sum() + _NOISE
    costs = (example**2).sum(1)[:, None] - 2 * example @ values.T + (values**2).sum(1)
    costs /= spread
    total = costs[0]
    advances = np.zeros(costs.shape, np.int8)
    options = np.full((len(_ADVANCES), len(values)), np.inf)
    for row in range(1, len(example)):
        for advance, price in zip(_ADVANCES, _PRICES, strict=True):
            options[advance, advance:] = total[: max(len(values) - advance, 0)] + price
        advances[row] = options.argmin(axis=0)
        total = options.min(axis=0) + costs[row]

    path = [np.flatnonzero(total == minimum_filter1d(total, 2 * _SEPARATION_STEPS + 1))]
    for row in range(len(example) - 1, 0, -1):
        path.append(path[-1] - advances[row, path[-1]])
    return np.stack(path[::-1], axis=1)


def _distances(example: Floats, aligned: Floats) -> Floats:
    """One minus the cosine between the two ways from rest, lessened if their sizes differ.

    Both are (matches, steps, values). Rest is the average of the first and the last step.
    """
    own, theirs = (each - (each[:, :1] + each[:, -1:]) / 2 for each in (example, aligned))

    def product(a: Floats, b: Floats) -> Floats:
        return np.asarray((a * b).sum(axis=-1).mean(axis=-1))

    own_power, their_power = product(own, own) + _NOISE, product(theirs, theirs) + _NOISE
    joint_power = np.sqrt(own_power * their_power)
    size_agreement = 2 * joint_power / (own_power + their_power)
    return np.asarray(1 - product(own, theirs) / joint_power * size_agreement**_SIZE_POWER)
