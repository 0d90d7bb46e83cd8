"""Which segment comes next in a stream."""

import math
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import UNSURE
from kinact_training.data.segments import Segment, by_action
from kinact_training.recipe import Augmentation

# One draw from 0 to 1 decides what comes after a segment:
#
#   draw           if its recording goes on        if it was a clip, or the recording's last
#   under 0.25     what followed it there          another take of the same action and person
#   0.25 to 0.55   what followed it there          anything by the same person
#   0.55 to 0.85   anything by the same person     anything by the same person
#   over 0.85      anything by anyone              anything by anyone
_REPEAT_BELOW = 0.25
_AS_RECORDED_BELOW = 0.55
_SAME_PERSON_BELOW = 0.85

_IDLE_SECONDS_PER_CHANCE = 2  # an idle stretch of 10 s is five times as likely as one of 2 s


class SegmentPicker:
    """Every action is as likely as any other, however many takes it has, unless it is weighted."""

    def __init__(
        self, segments: list[Segment], continuous: Collection[str], augmentation: Augmentation
    ) -> None:
        weights = augmentation.action_weights
        self._actions = [each for each in by_action(segments) for _ in range(weights.get(each, 1))]
        self._continuous = continuous
        self._by_label: defaultdict[str, list[Segment]] = defaultdict(list)
        self._by_person_and_label: defaultdict[tuple[str, str], list[Segment]] = defaultdict(list)
        for segment in segments:
            drawn_as = IDLE if segment.label == UNSURE else segment.label
            self._by_label[drawn_as] += [segment] * _chances(segment)
            self._by_person_and_label[_person_of(segment), segment.label].append(segment)
        self._idle_share = augmentation.idle_share if self._by_label[IDLE] else 0.0

    def first(self, rng: np.random.Generator) -> Segment:
        return self._any(rng, person=None)

    def after(self, segment: Segment, rng: np.random.Generator) -> Segment:
        person = _person_of(segment)
        is_continuous = segment.label in self._continuous
        draw = rng.random()
        if draw < _AS_RECORDED_BELOW and segment.following:
            return segment.following
        if draw < _REPEAT_BELOW and not is_continuous:
            return self._with_label(segment.label, rng, person)

        following = self._any(rng, person if draw < _SAME_PERSON_BELOW else None)
        # Walking twice in a row would be one walk, so something else comes between, if it can.
        has_choice = len(set(self._actions)) > 1 or self._idle_share > 0
        while is_continuous and has_choice and following.label == segment.label:
            following = self._any(rng, person=None)
        return following

    def _any(self, rng: np.random.Generator, person: str | None) -> Segment:
        """Anyone's idle stretch, or a take of a random action."""
        if rng.random() < self._idle_share or not self._actions:
            return self._with_label(IDLE, rng, person=None)
        action = self._actions[rng.integers(len(self._actions))]
        return self._with_label(action, rng, person)

    def _with_label(self, label: str, rng: np.random.Generator, person: str | None) -> Segment:
        """That person's if they have one, and else anyone's."""
        choices = self._by_label[label]
        if person is not None:
            choices = self._by_person_and_label.get((person, label), choices)
        return choices[rng.integers(len(choices))]


def _person_of(segment: Segment) -> str:
    """Where people are not named, each file is taken to be one person's."""
    return segment.person or segment.file


def _chances(segment: Segment) -> int:
    if segment.label != IDLE:
        return segment.source.take_weight if segment.source else 1
    weight = segment.source.idle_weight if segment.source else 1
    return math.ceil(segment.seconds / _IDLE_SECONDS_PER_CHANCE) * weight
