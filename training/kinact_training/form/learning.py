"""From an action's takes to its form: what is usual in the correct ones, and what tells them from
the incorrect ones."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from kinact_core.skeleton.angles import limb_and_side
from kinact_core.skeleton.joints import Floats
from kinact_models.form.judging import FAULT_LOG_ODDS, Judge, departures
from kinact_models.form.main_angle import choose_main_angle
from kinact_models.form.repetition import OF_THE_WHOLE, STATISTIC_AT, STATISTICS, Repetition
from kinact_models.store.config import ActionForm, ModelConfig, Usual
from kinact_models.store.model_file import Model
from kinact_training.data.segments import Segment
from kinact_training.form.takes import TracedTake, traced_takes
from kinact_training.recipe import Recipe

_ARMS = ("shoulder", "elbow", "arm_out")
_LEGS = ("hip", "knee", "leg_out", "thigh_out", "shin_out")
_MOVING_DEGREES = (
    30  # arms or legs that usually move less are judged only if the main angle is theirs
)
# Trackers agree on these angles, so they are judged themselves, and not only their movement.
_JUDGED_AT_THE_TOP = ("shoulder", "elbow", "hip", "knee")

_QUANTILES = (0.16, 0.5, 0.84)  # one standard deviation to each side, in a normal distribution
# A spread is widened by the first, and by the second over the root of the number of takes.
_LEAST_SPREAD, _SPREAD_OF_FEW = 2.0, 12.0

_PRIOR_BIAS = 2.2  # an ordinary correct take has a quality of 0.9
_PRIOR_WEIGHT = 5.0  # shared among the statistics, where no incorrect take says better
_LEAST_INCORRECT_TAKES = 5
_SHRINKAGE = 15.0  # pulls the weights towards the prior
# The fit is surer than it should be of people, rooms and sensors that it has not met. So its
# log-odds are multiplied by the first, and raised by the second.
_SOFTENING, _LENIENCY = 0.6, 1.0


def with_form(model: Model, segments: list[Segment], recipe: Recipe) -> Model:
    """The model, with a form for each action that the segments have. The others keep theirs."""
    if not recipe.form.learn:
        return model
    traced = traced_takes(segments, model, recipe.augmentation.mirror_all)
    learnt = {
        label: form
        for label, takes in traced.items()
        if (form := learn_form(label, takes, model.config, recipe))
    }
    return replace(
        model, config=model.config.model_copy(update={"form": model.config.form | learnt})
    )


def learn_form(
    label: str, takes: list[TracedTake], config: ModelConfig, recipe: Recipe
) -> ActionForm | None:
    """None if no correct take shows an angle that moves."""
    main = _main_angle(label, takes, config, recipe)
    if main is None:
        return None
    measured = [
        (repetition, take.correct)
        for take in takes
        if (repetition := Repetition.of(take.trace, config.rate_hz, *main))
    ]
    swings = [repetition.swing for repetition, correct in measured if correct]
    if not swings:
        return None
    form = ActionForm(
        angle=main[0],
        rises=main[1],
        rest_degrees=round(float(np.median([swing.rest for swing in swings])), 1),
        peak_degrees=round(float(np.median([swing.peak for swing in swings])), 1),
    )
    if label in config.decision.continuous:
        return form
    statistics = np.array([repetition.statistics() for repetition, _ in measured])
    correct = np.array([correct for _, correct in measured])
    with_any_arms = label in recipe.augmentation.leg_exercises
    names = _judged_statistics(form.angle, statistics[correct], with_any_arms)
    return _with_usual(form, names, statistics, correct)


def _main_angle(
    label: str, takes: list[TracedTake], config: ModelConfig, recipe: Recipe
) -> tuple[str, bool] | None:
    if angle := recipe.form.angles.get(label):
        return angle, label not in recipe.form.falling
    traces = [take.trace for take in takes if take.correct]
    return choose_main_angle(traces, config.network.joints) if traces else None


def _judged_statistics(main_angle: str, of_correct: Floats, with_any_arms: bool) -> list[str]:
    """Those of the trunk and of the limbs that take part, as far as most takes have them."""
    main_limb, _ = limb_and_side(main_angle)
    is_seen = np.isnan(of_correct).mean(axis=0) < 0.5

    def takes_part(limbs: tuple[str, ...]) -> bool:
        sides = [
            STATISTIC_AT[f"{limb}_{side}.range"] for limb in limbs for side in ("left", "right")
        ]
        ranges = np.median(np.nan_to_num(of_correct[:, sides]), axis=0)
        return main_limb in limbs or bool(ranges.max() >= _MOVING_DEGREES)

    limbs = {main_limb, "trunk_forward", "trunk_side", "trunk_turn"}
    if takes_part(_LEGS):
        limbs.update(_LEGS)
    if takes_part(_ARMS) and not with_any_arms:
        limbs.update(_ARMS)

    def is_judged(name: str) -> bool:
        if name in OF_THE_WHOLE:
            return True
        angle, _, kind = name.partition(".")
        limb, _ = limb_and_side(angle)
        return limb in limbs and (kind != "top" or limb in _JUDGED_AT_THE_TOP)

    return [
        name for name, seen in zip(STATISTICS, is_seen, strict=True) if seen and is_judged(name)
    ]


def _with_usual(
    form: ActionForm, names: list[str], statistics: Floats, correct: NDArray[np.bool_]
) -> ActionForm:
    own = statistics[:, [STATISTIC_AT[name] for name in names]]
    low, median, high = np.nanquantile(own[correct], _QUANTILES, axis=0)
    widening = np.hypot(_LEAST_SPREAD, _SPREAD_OF_FEW / np.sqrt(correct.sum()))
    spreads = np.hypot([median - low, high - median], widening)
    weights = np.full((2, len(names)), _PRIOR_WEIGHT / len(names))
    usual = np.vstack([median, spreads, weights]).T

    def finished(bias: float) -> ActionForm:
        rows = {name: Usual(*row) for name, row in zip(names, usual.round(3).tolist(), strict=True)}
        return form.model_copy(update={"usual": rows, "bias": round(bias, 3)})

    unweighted = finished(_PRIOR_BIAS)
    if (~correct).sum() < _LEAST_INCORRECT_TAKES:
        return unweighted
    judge = Judge(unweighted)
    for_faults = FAULT_LOG_ODDS * np.array([len(judge.faults(row)) for row in statistics])
    away = np.nan_to_num(departures(own, usual)).reshape(len(own), -1)
    bias, fitted = _fit_weights(away, for_faults, correct)
    usual[:, 3:] = _SOFTENING * fitted.reshape(-1, 2)
    return finished(_SOFTENING * bias + _LENIENCY)


def _fit_weights(
    away: Floats, for_faults: Floats, correct: NDArray[np.bool_]
) -> tuple[float, Floats]:
    """Logistic regression in which both marks weigh alike. No weight is negative, so no departure
    ever raises the quality, however far it is from all takes."""
    count = away.shape[1]
    prior = _PRIOR_WEIGHT / count
    take_weights = np.where(correct, 0.5 / correct.mean(), 0.5 / (1 - correct.mean()))

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        bias, weights = parameters[0], parameters[1:]
        log_odds = bias - away @ weights - for_faults
        losses = np.logaddexp(0, np.where(correct, -log_odds, log_odds))
        errors = take_weights * (expit(log_odds) - correct)
        loss = take_weights @ losses + _SHRINKAGE / 2 * ((weights - prior) ** 2).sum()
        gradient = np.r_[errors.sum(), _SHRINKAGE * (weights - prior) - errors @ away]
        return float(loss), gradient

    first = np.r_[_PRIOR_BIAS, np.full(count, prior)]
    bounds = [(-np.inf, np.inf)] + [(0.0, np.inf)] * count
    best = minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]), best[1:]
