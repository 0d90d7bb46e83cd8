"""A recipe is a small TOML file that says how a model is built and trained.

A field that is None was left out of the file, and training chooses its value.
"""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from kinact_core.protocol.errors import BadRequest, describe
from kinact_core.recordings.reading import OnWarning
from kinact_models.form.main_angle import MAIN_ANGLES
from kinact_models.network.traversal import Traversal
from kinact_models.store.config import DecisionConfig, NetworkConfig, OwnThresholds, Settings, Share
from kinact_training.data.composed import Composition, compose
from kinact_training.data.examples import Example
from kinact_training.data.folder import read_data_folder
from kinact_training.data.published import SetName, SetUse, Split
from kinact_training.data.segments import Segment, cut_segments

_SHIPPED = Path(__file__).with_name("recipes")
_DEFAULT_DECISION = DecisionConfig()


class NetworkRecipe(Settings):
    """The fields of `NetworkConfig`, which says what they mean and which values are allowed.

    Left open, `joints` are chosen from the data. The others are those of the model that training
    starts from, or the defaults if there is none.
    """

    joints: tuple[str, ...] | None = None
    traversal: Traversal | None = None
    trust_gate: bool | None = None
    link: bool | None = None
    trust_lambda: float | None = None
    layers: int | None = None
    embedding: int | None = None
    hidden: int | None = None
    head: int | None = None

    @property
    def architecture(self) -> dict[str, Any]:
        """The fields that are not left open, apart from the joints."""
        return self.model_dump(exclude={"joints"}, exclude_none=True)

    @model_validator(mode="after")
    def _is_allowed(self) -> Self:
        NetworkConfig(**self.model_dump(exclude_none=True))
        return self


class DecisionRecipe(Settings):
    """The fields of `DecisionConfig`. Training chooses each action's open thresholds."""

    early_confidence: float | None = None
    min_confidence: float | None = None
    min_progress: float = _DEFAULT_DECISION.min_progress
    rest_seconds: float = _DEFAULT_DECISION.rest_seconds
    continuous: tuple[str, ...] = ()  # held poses are added to these
    actions: dict[str, OwnThresholds] = Field(default_factory=dict)
    caution: Share = 0.5  # 0 misses fewest actions, and 1 gives fewest false events

    def to_config(self) -> DecisionConfig:
        """With the default for each threshold that is left open."""
        return DecisionConfig(**self.model_dump(exclude={"caution"}, exclude_none=True))

    def given_for(self, label: str) -> OwnThresholds:
        """The thresholds that the recipe sets for this action, or else for all."""
        shared = self.model_dump(include=set(OwnThresholds.model_fields), exclude_defaults=True)
        own = self.actions.get(label, OwnThresholds()).model_dump(exclude_none=True)
        return OwnThresholds(**shared | own)

    @model_validator(mode="after")
    def _is_allowed(self) -> Self:
        self.to_config()
        return self


class FormRecipe(Settings):
    learn: bool = True  # without it, the model gives no quality and no faults
    angles: dict[str, str] = Field(
        default_factory=dict
    )  # by action; left open, the one that moves most
    falling: tuple[str, ...] = ()  # actions among those, whose angle falls from rest to peak

    @model_validator(mode="after")
    def _is_allowed(self) -> Self:
        if unknown := set(self.angles.values()) - set(MAIN_ANGLES):
            raise ValueError(f"angles: {min(unknown)!r} is none of {', '.join(MAIN_ANGLES)}")
        if unnamed := set(self.falling) - set(self.angles):
            raise ValueError(f"falling: give the angle of {min(unnamed)!r} in `angles` too")
        return self


class Augmentation(Settings):
    speed: tuple[float, float] = (0.72, 1.4)  # the slowest and fastest pace of a stream
    slow_share: Share = 0.0  # of streams that run at down to a quarter of the speed
    hold_share: Share = 0.0  # of actions that pause at their furthest
    small_share: Share = 0.0  # of streams whose actions are made smaller
    style: float = Field(1.7, ge=0, le=4)  # how differently other people do the same action
    mirror_all: bool = False  # also the labels that are not a left and right pair
    everyday_share: Share = 0.42  # of segments that other movement comes before
    idle_share: Share = 0.25  # of choices that fall on the data's own idle stretches, at most
    other_sensor_share: Share = 0.3  # of streams whose spine and hips are placed another way
    tilt_degrees: float = 12.0  # the most that the sensor looks up or down
    hidden_legs_share: Share = 0.25  # of the streams in which no action needs them
    hidden_arm_share: Share = 0.1  # the same
    made_up_legs_share: Share = 0.0  # the same, for legs that jump about
    poor_depth_share: Share = 0.0  # of streams whose depth is as noisy as a camera's
    camera_share: Share = 0.0  # of streams seen from any side, with guessed depth and hidden limbs
    leg_exercises: tuple[str, ...] = ()  # these are also done with other arms
    arm_exercises: tuple[str, ...] = ()  # and these on other legs, and with weak arms
    action_weights: dict[str, Annotated[int, Field(ge=1, le=100)]] = Field(default_factory=dict)
    near_misses: bool = True  # other movement may pass through an action's poses, on another path


class Schedule(Settings):
    updates: int | None = Field(None, ge=1)  # left open, it follows the amount of data
    streams: int = Field(24, ge=1)  # side by side, each with its carried state
    steps: int = Field(32, ge=1)  # per update; gradients go back this far
    learning_rate: float = Field(0.008, gt=0)
    weight_decay: float = Field(0.05, ge=0)
    trust_loss: float = Field(0.4, ge=0)  # its weight beside the labels' loss
    set_aside: float = Field(0.2, ge=0, le=0.5)  # of takes, for the thresholds and the verdict


class Recipe(Settings):
    init: str | None = None  # a model to start from, or "none"
    add_to: str | None = None  # a model that keeps its actions, and gets the data's too
    rate_hz: float | None = Field(None, ge=1, le=120)
    network: NetworkRecipe = NetworkRecipe()
    decision: DecisionRecipe = DecisionRecipe()
    form: FormRecipe = FormRecipe()
    augmentation: Augmentation = Augmentation()
    schedule: Schedule = Schedule()
    sets: dict[SetName, SetUse] = Field(default_factory=dict)
    composed: tuple[Composition, ...] = ()

    def examples(
        self,
        root: Path,
        split: Split,
        layout: str | None = None,
        fps: float | None = None,
        skip_unlabelled: bool = False,
        on_warning: OnWarning | None = None,
    ) -> list[Example]:
        """A data folder is used whole; published sets have their own split."""
        if not self.sets:
            return read_data_folder(root, layout, fps, skip_unlabelled, on_warning)
        examples: list[Example] = []
        for name, use in self.sets.items():
            examples += use.examples(name, root, split)
        return examples

    def segments(self, examples: Iterable[Example]) -> list[Segment]:
        """Those of the examples, and those that the recipe composes from them."""
        segments = cut_segments(examples)
        return segments + compose(segments, self.composed)

    def with_options(self, *, mirror: bool, caution: float | None, add_to: str | None) -> Self:
        """With what the command's options give in place of the recipe's own."""
        fields = self.model_dump()
        if mirror:
            fields["augmentation"]["mirror_all"] = True
        if add_to is not None:
            fields |= {"add_to": add_to, "init": None}
        if caution is not None:
            if not 0 <= caution <= 1:
                raise BadRequest(f"caution: expected 0 to 1, got {caution:g}")
            if self.decision.min_confidence is not None or not self.schedule.set_aside:
                raise BadRequest(
                    "caution: this recipe chooses no thresholds, since it gives "
                    "`decision.min_confidence` or sets no takes aside"
                )
            fields["decision"]["caution"] = caution
        return self.model_validate(fields)


def load_recipe(name_or_file: str | None) -> Recipe:
    """A shipped recipe, a TOML file, or for None the defaults."""
    if name_or_file is None:
        return Recipe()
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise BadRequest(
            f"recipe: {name_or_file!r} is not a file, nor one of: {', '.join(shipped)}"
        )
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise BadRequest(f"{path}: {describe(error)}") from None
    except ValueError as error:
        raise BadRequest(f"{path}: not TOML ({error})") from None
