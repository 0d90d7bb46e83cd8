"""The recogniser over a whole recording: every action in it, or the one action that it is."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from kinact_core.people.tracker import Person
from kinact_core.protocol.errors import BadRecording, BadRequest
from kinact_core.protocol.frames import Body, Frame
from kinact_core.protocol.messages import (
    Classification,
    CurvePoint,
    Detection,
    Event,
    Message,
    Prediction,
)
from kinact_core.skeleton.joints import STANDARD_POSE, Floats
from kinact_models.backends.engine import Engine, Result
from kinact_models.network.poses import angles_of
from kinact_models.recognition.label_filter import Labels
from kinact_models.recognition.recogniser import Recogniser, StepObserver
from kinact_models.recognition.steps import Step

_PEAK_STEPS = 6  # a clip's most active moment is this long
# The activity of that moment at which an action is as likely as idle.
_EVEN_ACTIVITY = 0.7
_EVEN_ACTIVITY_AFTER_EVENT = 0.1
_PRESENCE = 0.001  # the activity that a step in view is worth, so that a tie goes to who was there


def detect(
    engine: Engine,
    frames: Iterable[Frame],
    on_prediction: Callable[[Prediction], object] | None = None,
    min_confidence: float | None = None,
    *,
    labels: Labels = None,
    on_step: StepObserver | None = None,
) -> Detection:
    """The ended events and the counts."""
    events: list[Event] = []

    def on_message(message: Message) -> None:
        if message["type"] == "event" and message["phase"] == "ended":
            events.append(message)
        elif message["type"] == "prediction" and on_prediction:
            on_prediction(message)

    recogniser = Recogniser(
        engine, min_confidence, labels, predictions=on_prediction is not None, on_step=on_step
    )
    _recognise_all(recogniser, frames, on_message)
    counts = recogniser.counts()
    return {
        "model": engine.model.name,
        "events": events,
        "counts": counts["counts"],
        "counts_by_person": counts["counts_by_person"],
        "warnings": recogniser.source.warnings(),
    }


def classify(
    engine: Engine, frames: Iterable[Frame], fraction: float = 1.0, *, labels: Labels = None
) -> Classification:
    """The action of the most active person, or idle, from the first `fraction` of the clip."""
    if not 0 < fraction <= 1:
        raise BadRequest(f"fraction: expected more than 0 and at most 1, got {fraction:g}")
    config = engine.model.config
    clip = _ClipSteps()
    recogniser = Recogniser(engine, labels=labels, predictions=False, on_step=clip.add)
    _recognise_all(recogniser, frames)

    person = clip.most_active(fraction)
    if person is None:
        part = "the clip" if fraction == 1 else f"the first {fraction:g} of the clip"
        raise BadRecording(f"nobody is in view in {part}")
    history = clip.histories[person]
    probabilities = np.array(history.probabilities)

    def scores_after(share: float) -> Floats:
        had_event = history.decided is not None and history.decided <= share * clip.length
        scores = _clip_scores(probabilities[: clip.steps_within(person, share)], had_event)
        return np.round(recogniser.label_filter.scores(scores.tolist()), 5)

    def point(share: float) -> CurvePoint:
        scores = scores_after(share)
        label = config.labels[scores.argmax()]
        return {"fraction": share, "label": label, "confidence": float(scores.max())}

    tenths = [tenth / 10 for tenth in range(1, 10) if tenth / 10 < fraction]
    curve = [point(share) for share in [*tenths, fraction]]
    mean_trust = np.mean(history.trust[: clip.steps_within(person, fraction)], axis=0)
    decided_fraction = None
    if history.decided is not None and history.decided / clip.length <= fraction:
        decided_fraction = round(history.decided / clip.length, 5)
    return {
        "model": engine.model.name,
        "body": person.body,
        "label": curve[-1]["label"],
        "confidence": curve[-1]["confidence"],
        "scores": dict(zip(config.labels, scores_after(fraction).tolist(), strict=True)),
        "decided_fraction": decided_fraction,
        "curve": curve,
        "mean_trust": dict(zip(config.network.joints, mean_trust.round(5).tolist(), strict=True)),
        "warnings": recogniser.source.warnings(),
    }


def warm_up(engine: Engine) -> None:
    """Run every compiled function once. The first time ever, that compiles and caches them."""
    body = Body("warm-up", np.add(STANDARD_POSE, (0, 0, 2.5)))
    between_two_steps = 1.5 / engine.model.config.rate_hz  # so that a pose is blended too
    detect(engine, [Frame(0.0, [body]), Frame(between_two_steps, [body])])
    angles_of(body.joints[None])


def _recognise_all(
    recogniser: Recogniser,
    frames: Iterable[Frame],
    on_message: Callable[[Message], None] = lambda message: None,
) -> None:
    """Refuses a recording that the model cannot use."""
    try:
        for frame in frames:
            for message in recogniser.push(frame):
                on_message(message)
    finally:
        last_messages = recogniser.finish()
    if refusal := recogniser.source.refusal():
        raise BadRecording(refusal)
    for message in last_messages:
        on_message(message)


@dataclass
class _History:
    """What the network made of one person, with an entry for each of their steps."""

    steps: list[int] = field(default_factory=list)
    probabilities: list[Floats] = field(default_factory=list)
    trust: list[Floats] = field(default_factory=list)
    decided: int | None = None  # the step of their first decision


class _ClipSteps:
    """Collects a clip's steps. They are numbered through the clip, even if its clock jumps."""

    def __init__(self) -> None:
        self.histories: defaultdict[Person, _History] = defaultdict(_History)
        self._last_step = -1

    @property
    def length(self) -> int:
        return max(self._last_step, 1)

    def add(self, step: Step, results: list[Result], messages: list[Message]) -> None:
        if not step.catching_up:
            self._last_step += 1
        decided_for = {
            message["person"]
            for message in messages
            if message["type"] == "event" and message["phase"] == "decided"
        }
        for (person, _), result in zip(step.poses, results, strict=True):
            history = self.histories[person]
            history.steps.append(self._last_step)
            history.probabilities.append(np.array(result.reading.probabilities))
            history.trust.append(np.array(result.trust))
            if history.decided is None and person.number in decided_for:
                history.decided = self._last_step

    def steps_within(self, person: Person, share: float) -> int:
        """How many of the person's steps fall in the first `share` of the clip."""
        last = share * self.length + 1e-9
        return int(np.searchsorted(self.histories[person].steps, last, "right"))

    def most_active(self, share: float) -> Person | None:
        def activity(person: Person) -> float:
            seen = self.histories[person].probabilities[: self.steps_within(person, share)]
            return sum(1 - float(probabilities[0]) + _PRESENCE for probabilities in seen)

        in_view = [person for person in self.histories if self.steps_within(person, share)]
        return max(in_view, key=activity, default=None)


def _clip_scores(probabilities: Floats, had_event: bool) -> Floats:
    """One set of scores for (steps, labels). Rest around the action does not dilute it.

    The actions together get a share that rises with the activity of the clip's most active moment.
    They divide it by their average, in which later and more active steps weigh more. Idle gets
    what is left.
    """
    scores = np.zeros(probabilities.shape[1])
    if len(probabilities):
        activity = 1 - probabilities[:, 0]
        window = min(_PEAK_STEPS, len(activity))
        peak = np.convolve(activity, np.ones(window), "valid").max() / window
        even = _EVEN_ACTIVITY_AFTER_EVENT if had_event else _EVEN_ACTIVITY
        any_action = peak * (1 - even) / (peak * (1 - even) + (1 - peak) * even)
        weights = activity * np.linspace(1, 2, len(activity))
        evidence = weights @ probabilities[:, 1:] + 1e-12
        scores[1:] = any_action * evidence / evidence.sum()
    scores[0] = max(1 - scores.sum(), 0)
    return scores
