"""Choosing from the data what a recipe leaves open: first model, joints, rate and updates."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from kinact_core.protocol.errors import BadRecording, BadRequest
from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import label_key
from kinact_core.skeleton.joints import JOINTS, PARENTS, indices
from kinact_models.store import model_file
from kinact_models.store.config import ModelConfig, NetworkConfig
from kinact_models.store.model_file import Model
from kinact_training.data.segments import Segment, by_action, median_seconds
from kinact_training.data.shapes import typical_movement
from kinact_training.fit.addition import extended_config
from kinact_training.recipe import Recipe

Actions = dict[str, list[Segment]]  # the takes of each

# The paper's 16, and the hands: a second opinion where the sensor loses a wrist.
USUAL_JOINTS = (
    "SpineMid",
    "SpineShoulder",
    "Head",
    "ShoulderLeft",
    "ElbowLeft",
    "WristLeft",
    "HandLeft",
    "ShoulderRight",
    "ElbowRight",
    "WristRight",
    "HandRight",
    "SpineBase",
    "HipLeft",
    "KneeLeft",
    "AnkleLeft",
    "HipRight",
    "KneeRight",
    "AnkleRight",
)

# A sensor places these badly, so they are used only where an action moves them against their
# parents: by at least this far, and by this share of the action's largest movement.
_TIPS = ("Foot", "HandTip", "Thumb")
_TIP_METRES = 0.015
_TIP_SHARE = 0.4

_RATES_HZ = (10.0, 15.0, 20.0)
_MIN_STEPS_PER_TAKE = 7.5

_UPDATES_PER_ROOT_OF_STEPS = 13
_MAX_COUNTED_SECONDS = 6  # of one take; a long hold teaches no more than a short one
_MIN_UPDATES = 350
_MAX_UPDATES = 6000

_OTHER_MOVEMENTS_PER_UPDATE = 5
_MAX_OTHER_MOVEMENTS = 6000


def choose_first_model(segments: list[Segment], init: str | None, recipe: Recipe) -> Model | None:
    """The model to start from: the one that `init` or the recipe names, or else a shipped one."""
    name = init or recipe.init
    if recipe.add_to:
        if name:
            raise BadRequest("add-to: it names the model to start from, so leave `init` out")
        name = recipe.add_to
    if name == "none" and not recipe.add_to:
        return None
    if name:
        model = model_file.load_model(model_file.find_model(name))
        _check_architecture(model, recipe)
        return model
    if recipe.network.architecture:
        return None
    return _shipped_model_that_knows(by_action(segments))


def choose_config(segments: list[Segment], recipe: Recipe, first: Model | None) -> ModelConfig:
    actions = by_action(segments)
    _check_named_actions(actions, recipe)
    continuous = _continuous_actions(actions, recipe)
    if first and recipe.add_to:
        return extended_config(first, list(actions), continuous, recipe.decision)
    joints = recipe.network.joints or _choose_joints(actions)
    network = first.config.network if first else NetworkConfig(**recipe.network.architecture)
    return ModelConfig(
        labels=(IDLE, *actions),
        rate_hz=recipe.rate_hz or _choose_rate(actions),
        network=network.model_copy(update={"joints": joints}),
        decision=recipe.decision.to_config().model_copy(update={"continuous": continuous}),
    )


def choose_updates(segments: list[Segment], recipe: Recipe, config: ModelConfig) -> int:
    """They grow with the root of the labelled steps: 100 takes of 2.5 s at 10 Hz get 650."""
    if recipe.schedule.updates is not None:
        return recipe.schedule.updates
    takes = [segment for segment in segments if segment.label != IDLE]
    seconds = sum(min(take.seconds, _MAX_COUNTED_SECONDS) for take in takes)
    updates = round(_UPDATES_PER_ROOT_OF_STEPS * math.sqrt(seconds * config.rate_hz))
    return min(max(updates, _MIN_UPDATES), _MAX_UPDATES)


def choose_other_movements(updates: int) -> int:
    """How many to draw: a longer training would learn a few by heart."""
    return min(_OTHER_MOVEMENTS_PER_UPDATE * updates, _MAX_OTHER_MOVEMENTS)


def dropped_actions(first: Model | None, config: ModelConfig) -> list[str]:
    """Those of the first model that the new one will not have."""
    kept = {label_key(label) for label in config.labels}
    return [label for label in first.config.labels if label_key(label) not in kept] if first else []


def _check_named_actions(actions: Actions, recipe: Recipe) -> None:
    named: dict[str, Iterable[str]] = {
        "decision.actions": recipe.decision.actions,
        "form.angles": recipe.form.angles,
        "augmentation.action_weights": recipe.augmentation.action_weights,
        "augmentation.arm_exercises": recipe.augmentation.arm_exercises,
        "augmentation.leg_exercises": recipe.augmentation.leg_exercises,
    }
    for field, labels in named.items():
        if unknown := set(labels) - set(actions):
            raise BadRequest(
                f"{field}: the data has no action {min(unknown)!r}, but {', '.join(actions)}"
            )


def _check_architecture(model: Model, recipe: Recipe) -> None:
    for field, wanted in sorted(recipe.network.architecture.items()):
        own = getattr(model.config.network, field)
        if own != wanted:
            raise BadRequest(
                f"network.{field}: {model.name!r}, the model to start from, has {own}; "
                "leave it out of the recipe, or use `--init none`"
            )


def _shipped_model_that_knows(actions: Actions) -> Model | None:
    """It must know half of the actions, and two of them if there are several.

    For actions that it does not know, a shipped model brings no gain.
    """
    labels = {label_key(label) for label in actions}
    enough = max(len(labels) / 2, min(len(labels), 2))
    for path in model_file.model_files().values():
        model = model_file.load_model(path)
        if len(labels.intersection(model.config.labels)) >= enough:
            return model
    return None


def _choose_rate(actions: Actions) -> float:
    """The lowest at which the briefest action gets enough steps."""
    briefest = min(median_seconds(takes) for takes in actions.values())
    for rate in _RATES_HZ:
        if briefest * rate >= _MIN_STEPS_PER_TAKE:
            return rate
    return _RATES_HZ[-1]


def _continuous_actions(actions: Actions, recipe: Recipe) -> tuple[str, ...]:
    """Those that the recipe names, and the held poses."""
    named = {label_key(label) for label in recipe.decision.continuous}
    unknown = named - {label_key(label) for label in actions}
    if unknown:
        raise BadRequest(f"decision.continuous: the data has no action {min(unknown)!r}")
    return tuple(
        label for label, takes in actions.items() if takes[0].held or label_key(label) in named
    )


def _choose_joints(actions: Actions) -> tuple[str, ...]:
    """The usual ones and the tips that some action needs, as far as every action has them."""
    wanted = list(USUAL_JOINTS)
    available = set(JOINTS)
    for takes in actions.values():
        wanted += [joint for joint in _moving_tips(takes) if joint not in wanted]
        available &= _joints_in_most(takes)
    joints = tuple(joint for joint in wanted if joint in available)
    if len(joints) < 2:
        raise BadRecording("the actions' files have no two joints in common")
    return joints


def _joints_in_most(takes: list[Segment]) -> set[str]:
    counts = Counter(joint for take in takes for joint in take.joints)
    most = max(counts.values())
    return {joint for joint, count in counts.items() if count > most / 2}


def _moving_tips(takes: list[Segment]) -> list[str]:
    """The tips that move on their own, as a foot does in an ankle pump. They come in pairs."""
    movement = typical_movement([take.poses for take in takes])
    against_parent = np.linalg.norm(movement - movement[:, PARENTS], axis=-1).max(axis=0)
    enough = max(_TIP_METRES, _TIP_SHARE * np.linalg.norm(movement, axis=-1).max())
    tips = []
    for tip in _TIPS:
        pair = [f"{tip}Left", f"{tip}Right"]
        if against_parent[indices(pair)].max() > enough:
            tips += pair
    return tips
