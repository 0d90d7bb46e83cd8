"""A training's verdict as figures. Training makes it, and the studio draws it."""

from typing import Literal

from typing_extensions import TypedDict


class ActionResult(TypedDict):
    label: str
    takes: int
    hits: int
    false_events: int


class Confusion(TypedDict):
    label: str
    mistaken_for: str  # another label, or "no action"
    count: int


class Advice(TypedDict):
    need: Literal["takes", "people", "idle", "caution"]
    labels: list[str]  # the actions that it is about
    text: str


class Scorecard(TypedDict):
    grade: str
    actions: list[ActionResult]
    confusions: list[Confusion]
    new_people: list[str]  # on whom it was tested; empty if it had seen them all
    advice: list[Advice]
