"""Repetitions as one HTML page. The workout page and `kinact detect --report` both show this."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import Annotated, NamedTuple, NotRequired

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from pydantic import Field
from typing_extensions import TypedDict

from kinact_core.protocol.messages import Event, Measures, no_measures

MAX_EVENTS = 2000  # of a workout that is sent to a server
_MAX_EXERCISES = 20
_LEFT = re.compile(r"(?<![^\W_])left(?![^\W_])")  # as a word of a label
_FULL_SCALE_DEGREES = 180
# The page rounds by up to this much, and what it shows as the target is not short of the target.
_ROUNDING_DEGREES, _ROUNDING_SECONDS = 0.5, 0.05


class Exercise(TypedDict):
    """One line of a plan."""

    label: str
    sets: Annotated[int, Field(ge=1, le=1000)]
    repetitions: Annotated[int, Field(ge=1, le=1000)]  # in each set
    degrees: NotRequired[float | None]  # the target of its main angle
    hold: NotRequired[float | None]  # seconds


class PlannedEvent(Event):
    exercise: NotRequired[int]  # an index into the plan
    set: NotRequired[int]  # from 1


class Workout(TypedDict):
    title: str
    events: Annotated[list[PlannedEvent], Field(max_length=MAX_EVENTS, fail_fast=True)]
    plan: NotRequired[Annotated[list[Exercise], Field(max_length=_MAX_EXERCISES, fail_fast=True)]]
    notes: NotRequired[Annotated[list[str], Field(max_length=100, fail_fast=True)]]


class Row(NamedTuple):
    number: int | None  # None if it was broken off
    set: int | None
    measures: Measures
    faults: list[str]


@dataclass
class Section:
    """One exercise of the plan; or without a plan, one person's repetitions of one action."""

    label: str
    person: int | None
    planned: Exercise | None
    rows: list[Row]

    @property
    def counted(self) -> list[Row]:
        return [row for row in self.rows if row.number]

    @property
    def faults(self) -> list[tuple[str, int]]:
        return Counter(fault for row in self.counted for fault in row.faults).most_common()

    @property
    def angle(self) -> str | None:
        """The one that all of its repetitions were measured by."""
        angles = {row.measures["angle"] for row in self.rows} - {None}
        return angles.pop() if len(angles) == 1 else None

    def usual(self, measure: str) -> float | None:
        return _median(self.counted, measure)


class Sides(NamedTuple):
    name: str
    person: int | None
    left: Section
    right: Section


def render(workout: Workout) -> str:
    """With no scripts, and nothing to fetch."""
    sections = _sections(workout["events"], workout.get("plan", []))
    return _template().render(
        title=workout["title"],
        notes=workout.get("notes", []),
        sections=sections,
        sides=list(_left_and_right(sections)),
        several_people=len({section.person for section in sections}) > 1,
    )


def _sections(events: Sequence[PlannedEvent], plan: Sequence[Exercise]) -> list[Section]:
    planned = [Section(exercise["label"], None, exercise, []) for exercise in plan]
    others: dict[tuple[int, str], Section] = {}
    counts: Counter[int] = Counter()  # by the section's id
    for event in events:
        if 0 <= event.get("exercise", -1) < len(plan):
            section = planned[event["exercise"]]
        else:
            person, label = event["person"], event["label"]
            section = others.setdefault((person, label), Section(label, person, None, []))
        completed = event.get("completed", False)
        counts[id(section)] += completed
        measures = event.get("measures") or no_measures()
        number = counts[id(section)] if completed else None
        faults = _faults(measures, section.planned)
        section.rows.append(Row(number, event.get("set"), measures, faults))
    return planned + sorted(others.values(), key=lambda section: section.person or 0)


def _faults(measures: Measures, planned: Exercise | None) -> list[str]:
    """A target takes the place of the usual range."""
    faults = list(measures["faults"])
    if planned is None:
        return faults
    rest, peak, held = measures["rest_degrees"], measures["peak_degrees"], measures["hold_seconds"]
    if (target := planned.get("degrees")) is not None and rest is not None and peak is not None:
        faults = [fault for fault in faults if fault != "small_range"]
        lacking = target - peak if peak >= rest else peak - target
        if lacking > _ROUNDING_DEGREES:
            faults.insert(0, "short_of_target")
    if held is not None and held + _ROUNDING_SECONDS < (planned.get("hold") or 0):
        faults.append("short_hold")
    return faults


def _left_and_right(sections: Iterable[Section]) -> Iterator[Sides]:
    counted: defaultdict[tuple[int | None, str], list[Row]] = defaultdict(list)
    for section in sections:
        counted[section.person, section.label] += section.counted
    for (person, label), rows in counted.items():
        right = _LEFT.sub("right", label)
        if right != label and rows and (others := counted.get((person, right))):
            sides = Section(label, person, None, rows), Section(right, person, None, others)
            yield Sides(_LEFT.sub("", label), person, *sides)


def _median(rows: Iterable[Row], measure: str) -> float | None:
    values = (row.measures.get(measure) for row in rows)
    known = [value for value in values if isinstance(value, int | float)]
    return median(known) if known else None


def _words(label: str) -> str:
    text = " ".join(label.replace("_", " ").split())
    return text[:1].upper() + text[1:]


def _number(value: float | None, pattern: str) -> str:
    return "\N{EN DASH}" if value is None else pattern.format(value)


def _on_scale(degrees: float) -> float:
    """From 0 to 100."""
    return round(min(max(100 * degrees / _FULL_SCALE_DEGREES, 0), 100), 1)


@cache
def _template() -> Template:
    pages = Environment(
        loader=PackageLoader("kinact_core.reports", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"words": _words, "number": _number, "on_scale": _on_scale}
    return pages.get_template("summary.html")
