"""A recipe is a small TOML file that says how a model is built and trained."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from kinact_core.errors import BadRequest, describe
from kinact_models.config import DecisionConfig, NetworkConfig, Settings, Share
from kinact_training.data_folder import Example, read_data_folder
from kinact_training.exercise_data import Split, exercise_examples

_SHIPPED = Path(__file__).with_name("recipes")


class Augmentation(Settings):
    speed: tuple[float, float] = (0.75, 1.35)
    slow_share: Share = 0.0  # of streams that run at down to a quarter of the speed
    hold_share: Share = 0.0  # of actions that pause half way
    small_share: Share = 0.0  # of streams whose actions are made smaller
    mirror_all: bool = False  # also the labels that are not a left and right pair
    everyday_share: Share = 0.0  # of pauses that are filled with procedural everyday movement
    idle_share: Share = 0.25  # of choices that fall on the data's own idle stretches
    tilt_degrees: float = 15.0


class Schedule(Settings):
    updates: int = Field(600, ge=1)
    streams: int = Field(48, ge=1)  # side by side, each with its carried state
    steps: int = Field(32, ge=1)  # per update; gradients go back this far
    learning_rate: float = Field(0.012, gt=0)
    weight_decay: float = Field(0.05, ge=0)
    trust_loss: float = Field(0.4, ge=0)


class Recipe(Settings):
    data: Literal["folder", "exercise"] = "folder"
    rate_hz: float = Field(10.0, ge=1, le=120)
    network: NetworkConfig = NetworkConfig()
    decision: DecisionConfig = DecisionConfig()
    augmentation: Augmentation = Augmentation()
    schedule: Schedule = Schedule()

    def examples(
        self, root: Path, split: Split, layout: str | None = None, fps: float | None = None
    ) -> list[Example]:
        """A data folder is used whole; a published data set has its own split."""
        if self.data == "exercise":
            return exercise_examples(root, split)
        return read_data_folder(root, layout, fps)


def load_recipe(name_or_file: str | None) -> Recipe:
    """A shipped recipe, a TOML file, or for None the defaults."""
    if name_or_file is None:
        return Recipe()
    shipped = {path.stem: path for path in _SHIPPED.glob("*.toml")}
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
