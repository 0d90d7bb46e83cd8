"""Spans that are probably actions, from one marked example of each, or a few."""

from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from kinact_core.recordings.labels import Span
from kinact_models.matching.movement import RATE_HZ, Movement
from kinact_models.matching.warping import find_matches

MAX_DISTANCE = 0.4
_MIN_EXAMPLE_STEPS = 3
_MAX_EXAMPLE_STEPS = 20 * RATE_HZ  # time and memory grow with it
_SHARED_SHARE = 0.15  # of a match, at each end, which its neighbour may share


class MarkedExample(NamedTuple):
    label: str
    movement: Movement


class Proposal(NamedTuple):
    span: Span
    distance: float  # 0 for the same movement, and about 1 for an unrelated one


def propose(
    movement: Movement,
    examples: Iterable[MarkedExample],
    marked: Sequence[Span] = (),
    max_distance: float = MAX_DISTANCE,
) -> list[Proposal]:
    """By start. They overlap neither each other nor what is `marked` already."""
    near = [each for each in _matches(movement, examples) if each.distance < max_distance]
    return fitted_between(_best_set(_clear_of(near, marked), max_distance), marked)


def fitted_between(proposals: Iterable[Proposal], marked: Sequence[Span]) -> list[Proposal]:
    """Without those that are marked already, and with the others' edges moved out of the way."""
    fitted: list[Proposal] = []
    by_start = sorted(marked, key=lambda span: span.start)
    for span, distance in sorted(_clear_of(proposals, marked), key=lambda each: each.span.start):
        start = max(span.start, fitted[-1].span.end) if fitted else span.start
        end = span.end
        for other in by_start:
            if other.start <= start < other.end:
                start = other.end
            elif start < other.start < end:
                end = other.start
        if start < end:
            fitted.append(Proposal(span._replace(start=start, end=end), distance))
    return fitted


def _matches(movement: Movement, examples: Iterable[MarkedExample]) -> Iterator[Proposal]:
    times = movement.times.round(3).tolist()
    for label, example in examples:
        if not _MIN_EXAMPLE_STEPS <= len(example.times) <= _MAX_EXAMPLE_STEPS:
            continue
        matches = find_matches(example.limbs, movement.limbs)
        for first, last, distance in zip(*(each.tolist() for each in matches), strict=True):
            crosses_a_gap = times[last] - times[first] > (last - first + 1) / RATE_HZ
            if not crosses_a_gap:
                yield Proposal(Span(times[first], times[last], label), distance)


def _middle(span: Span) -> Span:
    """The part of it that no neighbour may share."""
    margin = _SHARED_SHARE * (span.end - span.start)
    return span._replace(start=span.start + margin, end=span.end - margin)


def _clear_of(proposals: Iterable[Proposal], marked: Sequence[Span]) -> list[Proposal]:
    marked = sorted(marked, key=lambda span: span.start)
    starts = [span.start for span in marked]
    latest_ends = list(accumulate((span.end for span in marked), max))

    def is_clear(span: Span) -> bool:
        earlier = bisect_left(starts, span.end)
        return not earlier or latest_ends[earlier - 1] <= span.start

    return [each for each in proposals if is_clear(_middle(each.span))]


def _best_set(candidates: list[Proposal], max_distance: float) -> list[Proposal]:
    """Weighted interval scheduling: each is worth as much as it is nearer than `max_distance`."""
    candidates = sorted(candidates, key=lambda each: _middle(each.span).end)
    ends = [_middle(each.span).end for each in candidates]
    over_before = [bisect(ends, _middle(each.span).start) for each in candidates]
    worth = [0.0]  # of the best set among the first so many
    for candidate, earlier in zip(candidates, over_before, strict=True):
        worth.append(max(worth[-1], worth[earlier] + max_distance - candidate.distance))

    chosen = []
    count = len(candidates)
    while count:
        if worth[count] == worth[count - 1]:
            count -= 1
        else:
            chosen.append(candidates[count - 1])
            count = over_before[count - 1]
    return chosen
