"""Everything that defines a model besides its weights. It travels inside the model file."""

from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from kinact_core.protocol.messages import IDLE
from kinact_core.skeleton.angles import ANGLES
from kinact_core.skeleton.joints import JOINTS, PAPER_JOINTS
from kinact_models.form.repetition import STATISTICS
from kinact_models.network.traversal import Traversal, visiting_order

FEATURES = 16  # numbers per joint; network/features.py names them
PROGRESS_MARKS = 5  # the network places each frame between 0, 25, 50, 75 and 100% of its action
CELL_BOUND = 8.0  # the two forget gates can sum past 1, so an endless stream would overflow
MAX_WIDTH = 1024

Width = Annotated[int, Field(gt=0, le=MAX_WIDTH, multiple_of=16)]  # the CPU has lanes of 16
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NetworkConfig(Settings):
    joints: tuple[str, ...] = PAPER_JOINTS
    traversal: Traversal = "tree"
    trust_gate: bool = True
    link: bool = True  # last-to-first
    trust_lambda: float = Field(0.5, gt=0)
    layers: int = Field(2, ge=1, le=8)
    embedding: Width = 32
    hidden: Width = 32
    head: Width = 64

    @field_validator("joints")
    @classmethod
    def _known_and_distinct(cls, joints: tuple[str, ...]) -> tuple[str, ...]:
        if len(joints) < 2 or len(set(joints) & set(JOINTS)) != len(joints):
            raise ValueError(f"expected two or more different joints of {', '.join(JOINTS)}")
        return joints

    @property
    def order(self) -> list[int]:
        return visiting_order(self.joints, self.traversal)


class OwnThresholds(Settings):
    """One action's thresholds, where they differ from its model's."""

    early_confidence: Share | None = None
    min_confidence: Share | None = None
    min_progress: Share | None = None
    min_seconds: float | None = Field(None, ge=0)  # that it lasts before a less sure decision


class Thresholds(NamedTuple):
    early_confidence: float
    min_confidence: float
    min_progress: float
    min_seconds: float = 0.0


class DecisionConfig(Settings):
    early_confidence: Share = 0.9  # the running average that decides while an action is under way
    min_confidence: Share = 0.5  # and the one that does once it has all but finished
    min_progress: Share = 0.25  # no decision before this much of the action
    rest_seconds: float = Field(0.4, gt=0)  # this long without the action ends it
    continuous: tuple[str, ...] = ()  # actions such as walking: one event, however long they last
    actions: dict[str, OwnThresholds] = Field(default_factory=dict)
    caution: Share | None = None  # with which training chose those; None if it chose none

    def thresholds(self, label: str) -> Thresholds:
        shared = Thresholds(self.early_confidence, self.min_confidence, self.min_progress)
        if label not in self.actions:
            return shared
        return shared._replace(**self.actions[label].model_dump(exclude_none=True))


class Usual(NamedTuple):
    """One statistic among an action's correct takes, and how much a departure from it weighs."""

    median: float
    spread_below: Annotated[float, Field(gt=0)]
    spread_above: Annotated[float, Field(gt=0)]
    weight_below: Annotated[float, Field(ge=0)]
    weight_above: Annotated[float, Field(ge=0)]


class ActionForm(Settings):
    """How one action is measured, and how it is usually done."""

    angle: str  # its main one
    rises: bool  # from its rest to its peak
    rest_degrees: float
    peak_degrees: float
    usual: dict[str, Usual] = Field(default_factory=dict)  # by statistic; empty if it is not judged
    bias: float = 0.0  # the log-odds of `quality` for an ordinary correct take

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if self.angle not in ANGLES:
            raise ValueError(f"angle: {self.angle!r} is none of {', '.join(ANGLES)}")
        if unknown := self.usual.keys() - STATISTICS:
            raise ValueError(f"usual: {min(unknown)!r} is no statistic")
        return self


class ModelConfig(Settings):
    labels: tuple[str, ...]
    rate_hz: float = Field(10.0, ge=1, le=120)
    network: NetworkConfig = NetworkConfig()
    decision: DecisionConfig = DecisionConfig()
    form: dict[str, ActionForm] = Field(default_factory=dict)  # by action

    @field_validator("labels")
    @classmethod
    def _idle_first(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if len(labels) < 2 or labels[0] != IDLE or len(set(labels)) != len(labels):
            raise ValueError(f"expected {IDLE!r}, then one or more different actions")
        return labels

    @model_validator(mode="after")
    def _decisions_are_of_labels(self) -> Self:
        for field in "continuous", "actions":
            if unknown := set(getattr(self.decision, field)) - set(self.labels[1:]):
                raise ValueError(f"decision.{field}: {min(unknown)!r} is none of the actions")
        return self
