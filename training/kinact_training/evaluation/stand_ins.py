"""Streams that stand in for the people and the rooms that a data folder lacks."""

from functools import partial

import numpy as np

from kinact_core.recordings.labels import Span
from kinact_core.skeleton.joints import indices
from kinact_models.store.config import ModelConfig
from kinact_training.augment.sensor.noise import disturb
from kinact_training.augment.streams import Stream, StreamMaker
from kinact_training.data.examples import Example, frames_of
from kinact_training.data.segments import Segment, by_action
from kinact_training.data.stretches import true_stretches
from kinact_training.recipe import Recipe

_STREAM_SECONDS = 20  # each stream is another person
_STREAMS_PER_ACTION = 5
_MAX_STREAMS = 60
_OTHER_MOVEMENT_STREAMS = 30
_STRANGERS_STYLE = 1.3  # times the style of training
_GOOD_ROOM = {"hidden_legs_share": 0, "hidden_arm_share": 0, "tilt_degrees": 0}


def strangers(
    segments: list[Segment], config: ModelConfig, recipe: Recipe, rng: np.random.Generator
) -> list[Example]:
    """The segments' takes, as other people might do them."""
    style = recipe.augmentation.style * _STRANGERS_STYLE
    augmentation = recipe.augmentation.model_copy(update={"style": style})
    maker = StreamMaker(
        segments, [], config, recipe.model_copy(update={"augmentation": augmentation})
    )
    count = min(_STREAMS_PER_ACTION * len(by_action(segments)), _MAX_STREAMS)
    streams = [maker.make_whole(_steps(config), rng) for _ in range(count)]
    return [_as_example(stream, config, recipe, rng) for stream in streams]


def other_movement_alone(
    others: list[Segment], config: ModelConfig, recipe: Recipe, rng: np.random.Generator
) -> list[Example]:
    """Ten minutes with no action in them."""
    if not others:
        return []
    maker = StreamMaker(others, [], config, recipe)
    streams = [maker.make_whole(_steps(config), rng) for _ in range(_OTHER_MOVEMENT_STREAMS)]
    return [_as_example(stream, config, recipe, rng) for stream in streams]


def _steps(config: ModelConfig) -> int:
    return round(_STREAM_SECONDS * config.rate_hz)


def _as_example(
    stream: Stream, config: ModelConfig, recipe: Recipe, rng: np.random.Generator
) -> Example:
    joints = indices(config.network.joints)
    good_room = recipe.augmentation.model_copy(update=_GOOD_ROOM)
    poses = disturb(stream, joints, config.rate_hz, good_room, rng).poses
    times = np.arange(len(poses)) / config.rate_hz
    spans = [
        Span(first / config.rate_hz, end / config.rate_hz, label)
        for index, label in enumerate(config.labels[1:], start=1)
        for first, end in true_stretches(stream.labels == index)
    ]
    return Example("a made stream", partial(frames_of, times, poses), tuple(sorted(spans)))
