"""What the shipped model's card says of it."""

from itertools import islice

import pytest

from kinact_core.labels import labels_path, read_labels
from kinact_core.movements import EXERCISES
from kinact_core.recordings import read_frames
from kinact_core.simulation import SimulatedPerson
from kinact_models.offline import detect
from kinact_training.evaluation import evaluate
from kinact_training.exercise_data import exercise_examples
from kinact_training.measures import Tally
from support import ended


def test_real_takes_through_the_server(data, server):
    tally = Tally()
    for take in sorted((data / "exercise_takes").glob("*.jsonl")):
        tally.add(
            ended(server.stream("take", read_frames(take))), read_labels(labels_path(take)), 0
        )
    assert tally.spans == 490
    assert tally.measures()["event_f1"] >= 0.97
    assert tally.measures()["decision_point"] <= 0.35


def test_false_events_and_trust_on_the_test_people(data, engine):
    measures = evaluate(engine, exercise_examples(data, "test"), trust=True)
    assert measures["false_events_per_minute"] <= 0.3
    assert measures["trust_auroc"] >= 0.95


@pytest.mark.parametrize("seated", [False, True])
def test_ten_still_minutes_give_no_event(engine, seated):
    assert detect(engine, SimulatedPerson(3, seated=seated).perform([600.0]))["events"] == []


@pytest.mark.parametrize("seated", [False, True])
def test_the_simulated_person_is_recognised(engine, seated):
    person, tally = SimulatedPerson(5, seated=seated), Tally()
    events = detect(engine, person.perform(islice(person.routine(), 100)))["events"]
    tally.add(events, person.spans, 0)
    assert len({span.label for span in person.spans}) == 2 * len(EXERCISES) - (3 if seated else 1)
    assert tally.measures()["event_f1"] >= 0.95
