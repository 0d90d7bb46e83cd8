"""One stream's frames in, its predictions and events out. Every interface runs this."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from kinact_core.people.clock import Tick
from kinact_core.people.tracker import Person
from kinact_core.people.tracks import sightings_in
from kinact_core.protocol.carry import Carry
from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.frames import Frame
from kinact_core.protocol.messages import Counts, Event, Message, Prediction, error_message
from kinact_models.backends.engine import Engine, Result, Slot
from kinact_models.form.meter import Meter
from kinact_models.recognition.decider import Action, Decider, State
from kinact_models.recognition.label_filter import LabelFilter, Labels
from kinact_models.recognition.source_check import SourceCheck
from kinact_models.recognition.steps import Step, Stepper

StepObserver = Callable[[Step, list[Result], list[Message]], None]


@dataclass(slots=True)
class _PersonState:
    """What is known of one person's movement. It starts afresh when the clock does."""

    slot: Slot
    decider: Decider
    meter: Meter
    event: Event | None = None  # decided, and not ended yet


class Recogniser:
    """Recognises everyone in one stream, whose frames have been checked.

        recogniser = Recogniser(CpuEngine(model))
        for frame in frames:
            messages = recogniser.push(frame)
        last_messages = recogniser.finish()

    It holds a slot of the engine for each person, until they leave or `finish` is called.

    A server does not `push`. It lets each stream `accept` its frame, and makes a `SharedStep`
    of all that have `waiting_steps`.
    """

    def __init__(
        self,
        engine: Engine,
        min_confidence: float | None = None,
        labels: Labels = None,
        *,
        predictions: bool = True,
        on_step: StepObserver | None = None,
    ) -> None:
        """Without `predictions` it gives no `prediction` or `ack`, which saves time.

        `on_step` gets each step with the network's results, and the messages that they led to.
        """
        self.engine = engine
        self._config = engine.model.config
        self._given_min_confidence = min_confidence
        if min_confidence is None:
            min_confidence = self._config.decision.min_confidence
        if not 0 <= min_confidence <= 1:
            raise BadRequest(f"min_confidence: expected 0 to 1, got {min_confidence:g}")
        self.min_confidence = min_confidence
        self.label_filter = LabelFilter(engine.model, labels)
        self.frames = 0
        self.source = SourceCheck(self._config.network.joints)
        self.waiting_steps: deque[Step] = deque()
        self._predictions = predictions
        self._on_step = on_step
        self._stepper = Stepper(self._config.rate_hz)
        self._states: dict[Person, _PersonState] = {}
        self._own_counts: defaultdict[Person, Counter[str]] = defaultdict(Counter)
        self._counts_by_number: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._event_ids = count(1)
        self._messages: list[Message] = []

    @property
    def people_in_view(self) -> int:
        return self._stepper.in_view

    def push(self, frame: Frame) -> list[Message]:
        """Run every step that the frame completes, and return the messages."""
        self.accept(frame)
        while self.waiting_steps:
            run_step([self])
        return self.take_messages()

    def accept(self, frame: Frame) -> None:
        """Take a frame without running the network. Its steps must be run before the next."""
        self.frames += 1
        tick, left, steps = self._stepper.push(frame)
        for person in list(self._states) if tick is Tick.RESTARTED else left:
            self._stop_following(person)
        if left:
            for forgotten in self._own_counts.keys() - self._stepper.tracker.people:
                del self._own_counts[forgotten]
        if fault := self.source.see(frame, tick, self.people_in_view):
            self._messages.append(error_message("unusable_source", fault))
        if steps:
            self.waiting_steps.extend(steps)
            self._pass_empty_steps()

    def take_messages(self) -> list[Message]:
        """Those that have not been taken yet."""
        messages, self._messages = self._messages, []
        return messages

    def finish(self) -> list[Message]:
        """End the open actions, and give the slots back. The last message is the summary."""
        if not self.waiting_steps:  # or it was cut short in the middle of a frame
            self.waiting_steps.extend(self._stepper.finish())
            while self.waiting_steps:
                run_step([self])
        self.waiting_steps.clear()
        for person in list(self._states):
            self._stop_following(person)
        counts = self.counts()
        self._messages.append(
            {
                "type": "summary",
                "frames": self.frames,
                "counts": counts["counts"],
                "counts_by_person": counts["counts_by_person"],
            }
        )
        return self.take_messages()

    def counts(self) -> Counts:
        by_number = sorted(self._counts_by_number.items())
        return {
            "counts": dict(sum(self._counts_by_number.values(), Counter[str]())),
            "counts_by_person": {str(number): dict(counts) for number, counts in by_number},
        }

    def carry_over(self, carry: Carry) -> None:
        """Before the first frame: go on from an earlier run's counts, event ids and people."""
        self._event_ids = count(carry.next_event)
        for number, counts in carry.counts_by_person.items():
            if known := self._of_known_labels(counts):
                self._counts_by_number[number] = known
        for number, (counts, bodies) in carry.people.items():
            if sightings := sightings_in(Frame(0.0, bodies)):
                person = self._stepper.tracker.remember(number, sightings)
                person.remembered = bool(counts)
                self._own_counts[person] = self._of_known_labels(counts)

    def _of_known_labels(self, counts: dict[str, int]) -> Counter[str]:
        return Counter({label: n for label, n in counts.items() if label in self._config.labels})

    def reset_counts(self) -> None:
        self._own_counts.clear()
        self._counts_by_number.clear()

    def _pass_empty_steps(self) -> None:
        """A step with nobody in it needs no network."""
        while self.waiting_steps and not self.waiting_steps[0].poses:
            self._conclude_step([])

    def _conclude_step(self, results: list[Result]) -> None:
        step = self.waiting_steps.popleft()
        answer = self._predictions and not step.catching_up
        first_message = len(self._messages)
        for (person, pose), result in zip(step.poses, results, strict=True):
            state = self._states[person]
            state.meter.add(step.t, pose, result.trust)
            reading = self.label_filter.expecting(result.reading)
            ended, decided = state.decider.update(step.t, reading)
            if ended:
                self._end_event(person, state, ended)
            if decided:
                self._begin_event(person, state, decided)
            if state.decider.action is None:
                state.meter.rest()
            if answer:
                self._messages.append(self._prediction(step.t, person, state, result.trust))
        if answer and not results:
            self._messages.append({"type": "ack", "t": step.t})
        if self._on_step:
            self._on_step(step, results, self._messages[first_message:])

    def _state_of(self, person: Person) -> _PersonState:
        if person not in self._states:
            decider = Decider(self._config, self._given_min_confidence)
            self._states[person] = _PersonState(
                self.engine.new_slot(), decider, Meter(self.engine.model)
            )
        return self._states[person]

    def _stop_following(self, person: Person) -> None:
        if state := self._states.pop(person, None):
            self.engine.release(state.slot)
            if action := state.decider.close():
                self._end_event(person, state, action)

    def _begin_event(self, person: Person, state: _PersonState, action: Action) -> None:
        if not self.label_filter.keeps(action.label):
            return
        person.remembered = True
        state.event = {
            "type": "event",
            "phase": "decided",
            "id": next(self._event_ids),
            "body": person.body,
            "person": person.number,
            "label": self._config.labels[action.label],
            "confidence": round(action.confidence, 5),
            "start": action.start,
            "decided_at": action.decided_at,
        }
        self._messages.append(state.event.copy())

    def _end_event(self, person: Person, state: _PersonState, action: Action) -> None:
        event, state.event = state.event, None
        if event is None:  # its label is not wanted
            return
        label = event["label"]
        if action.completed:
            self._own_counts[person][label] += 1
            self._counts_by_number[person.number][label] += 1
        event["phase"] = "ended"
        event["body"] = person.body
        event["end"] = action.end
        event["completed"] = action.completed
        event["count"] = self._own_counts[person][label]
        event["measures"] = state.meter.measures(label, action.start, action.end)
        self._messages.append(event)

    def _prediction(
        self, t: float, person: Person, state: _PersonState, trust: list[float]
    ) -> Prediction:
        scores = _rounded(self.label_filter.scores(state.decider.scores))
        confidence = max(scores)
        action = state.decider.action
        if action and action.state is not State.UNDECIDED and state.event is None:
            action = None  # its label is not wanted
        return {
            "type": "prediction",
            "t": t,
            "body": person.body,
            "person": person.number,
            "position": _rounded(person.position),
            "label": self._config.labels[scores.index(confidence)],
            "confidence": confidence,
            "scores": dict(zip(self._config.labels, scores, strict=True)),
            "progress": round(action.progress, 5) if action else 0.0,
            "trust": trust,
            "event": state.event["id"] if state.event else None,
            "degrees": state.meter.degrees(state.event["label"]) if state.event else None,
            "counts": dict(self._own_counts[person]),
        }


class SharedStep:
    """The first waiting step of each recogniser, started in one call of the engine that they share.

    Once the engine's `wait` has returned, `conclude` gives each its results.
    """

    def __init__(self, recognisers: Sequence[Recogniser]) -> None:
        self._steps = [(each, each.waiting_steps[0]) for each in recognisers]
        slots, poses = [], []
        for recogniser, step in self._steps:
            for person, pose in step.poses:
                slots.append(recogniser._state_of(person).slot)
                poses.append(pose)
        self.bodies = len(slots)
        self._engine = recognisers[0].engine
        self._outputs = self._engine.start_step(slots, poses)

    def conclude(self) -> None:
        results, first = self._engine.results(self._outputs), 0
        for recogniser, step in self._steps:
            end = first + len(step.poses)
            if recogniser.waiting_steps:  # or it was finished meanwhile
                recogniser._conclude_step(results[first:end])
                recogniser._pass_empty_steps()
            first = end


def run_step(recognisers: Sequence[Recogniser]) -> None:
    step = SharedStep(recognisers)
    recognisers[0].engine.wait()
    step.conclude()


def _rounded(values: list[float]) -> list[float]:
    """To five decimals, several times as fast as `round(value, 5)`."""
    return [(value * 1e5 + 0.5) // 1 / 1e5 for value in values]
