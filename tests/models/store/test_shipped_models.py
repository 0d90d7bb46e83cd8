"""What the shipped models' cards say of them."""

from itertools import islice

import pytest

from kinact_core.recordings.labels import labels_path, read_labels
from kinact_core.recordings.reading import read_frames
from kinact_core.simulation.movements import EXERCISES
from kinact_core.simulation.person import SimulatedPerson
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.recognition.offline import classify, detect
from kinact_models.store.model_file import find_model, load_model
from kinact_training.data.published import SetUse
from kinact_training.evaluation.measures import Tally
from kinact_training.evaluation.outcomes import evaluate
from kinact_training.evaluation.trust import trust_auroc
from kinact_training.recipe import load_recipe
from support import ended


def of_test_people(name, data):
    return list(load_recipe("exercise").sets[name].examples(name, data, "test"))


def test_real_takes_through_the_server(data, server):
    tally = Tally()
    for take in sorted((data / "exercise_takes").glob("*.jsonl")):
        tally.add(
            ended(server.stream("take", read_frames(take))), read_labels(labels_path(take)), 0
        )
    assert tally.spans == 490
    assert tally.measures()["event_f1"] >= 0.96
    assert tally.measures()["decision_point"] <= 0.25


def test_the_test_people_are_those_of_the_takes_and_trust_finds_displaced_joints(data, engine):
    examples = of_test_people("intellirehabds", data)
    assert trust_auroc(engine, examples) >= 0.95
    takes = {f"intellirehabds/{path.stem}" for path in (data / "exercise_takes").glob("*.jsonl")}
    assert {example.name for example in examples} == takes


def test_table_top_tasks_give_few_events_and_are_classified_as_idle(data, engine):
    tasks = of_test_people("wmft", data)
    assert evaluate(engine, tasks)["false_events_per_minute"] <= 0.2
    named = [classify(engine, task.frames())["label"] for task in tasks]
    assert named.count("idle") >= 0.9 * len(tasks)


def test_leg_exercises_of_people_whom_it_has_not_seen(data, engine):
    legs = load_recipe("exercise").augmentation.leg_exercises
    takes = [each for each in of_test_people("uiprmd", data) if each.spans]
    takes = [each for each in takes if each.spans[0].label in legs]
    assert evaluate(engine, takes)["event_f1"] >= 0.92


def test_real_jumping_jacks_are_found_although_it_learnt_composed_ones(data, engine):
    use = SetUse(test="all", labels={"do_two_jumping_jacks": "jumping_jack"})
    clips = [each for each in use.examples("kindergator", data, "test") if each.label]
    assert evaluate(engine, clips)["hits"] >= 0.9


def test_daily_life_that_it_has_never_seen_is_no_exercise(data, engine):
    examples = SetUse(test="all", labels={}, skip=("random",)).examples("cad60", data, "test")
    assert evaluate(engine, examples)["false_events_per_minute"] <= 0.3


@pytest.mark.parametrize("name", ["sim_hidden_arm_copies_inferred", "sim_no_legs"])
def test_a_hidden_limb_changes_no_count(data, engine, name):
    frames = read_frames(data / "hard_files" / "small" / f"{name}.jsonl")
    assert detect(engine, frames)["counts"] == {"shoulder_abduction_right": 3}


def test_everyday_knows_a_kinect_v2_skeleton_and_is_silent_at_rest():
    engine = CpuEngine(load_model(find_model("everyday")))
    script = [60.0, "clap", 2.0, "walk_across", 60.0]
    events = detect(engine, SimulatedPerson(1).perform(script))["events"]
    assert [event["label"] for event in events[:2]] == ["clap", "walk"]
    assert all(60 <= event["start"] < 70 for event in events)


def test_everyday_on_a_set_that_it_has_never_seen(data):
    engine = CpuEngine(load_model(find_model("everyday")))
    prompts = {"kick_a_ball": "kick", "throw_a_ball": "throw", "run_in_place": "jog"}
    clips = SetUse(test="all", labels=prompts).examples("kindergator", data, "test")
    assert evaluate(engine, [clip for clip in clips if clip.label])["hits"] >= 0.8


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
