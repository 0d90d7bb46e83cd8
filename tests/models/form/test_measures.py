"""The shipped model's measures, on the simulated person and on real ones."""

import dataclasses

import numpy as np
import pytest

from harness.conditions import changed_by, poor_depth
from harness.form.alterations import ALTERATIONS, correct_raises, small
from kinact_core.protocol.frames import Body, Frame
from kinact_core.protocol.messages import no_measures
from kinact_core.skeleton.joints import JOINTS, LEGS, indices
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.form.meter import Meter
from kinact_models.recognition.offline import detect
from kinact_models.store.model_file import find_model, load_model
from kinact_training.data.folder import read_data_folder
from kinact_training.evaluation.measures import auroc, matches
from support import ended, of_type, recognise, simulate

RAISE = "shoulder_abduction_right"
ELBOW = JOINTS.index("ElbowRight")


def clean(*script):
    return simulate([1.0, *script, 1.0], glitches_per_minute=0)


def measures_of(engine, frames, **options):
    return [event["measures"] for event in detect(engine, frames, **options)["events"]]


def with_joints_moved(frames, joints, shift, start=0.0, end=np.inf):
    for t, [body] in frames:
        pose = body.joints.copy()
        if start <= t < end:
            pose[joints] += shift
        yield Frame(t, [Body(body.id, pose)])


@pytest.fixture(scope="module")
def takes(data):
    return read_data_folder(data / "exercise_takes")


@pytest.fixture(scope="module")
def raises(takes):
    """Of a healthy person who stands."""
    return list(correct_raises(each for each in takes if each.name.startswith("107_18_4_1")))


def test_every_shipped_exercise_has_its_angle_and_is_judged(engine):
    config = engine.model.config
    assert {label for label, form in config.form.items() if form.usual} == set(config.labels[1:])
    assert engine.model.info["angles"]["squat"]["angle"] == "knee_both"


def test_a_raise_has_its_range_its_times_and_live_degrees(engine):
    messages = recognise(engine, clean(RAISE, 1.0, (RAISE, 3.0)))
    quick, held = (event["measures"] for event in ended(messages))
    assert quick["angle"] == "shoulder_right"
    assert (quick["rest_degrees"], quick["peak_degrees"]) == pytest.approx((11, 90), abs=10)
    assert held["hold_seconds"] - quick["hold_seconds"] == pytest.approx(3, abs=0.2)
    assert held["out_seconds"] == pytest.approx(held["back_seconds"], abs=0.15)
    assert quick["faults"] == []

    predictions = of_type(messages, "prediction")
    assert all((each["degrees"] is None) == (each["event"] is None) for each in predictions)
    assert (
        max(each["degrees"] for each in predictions if each["event"] == 1) == quick["peak_degrees"]
    )


def test_a_glitch_at_the_top_is_no_record(engine):
    frames = clean(RAISE)
    middle = frames[-1].t / 2
    glitching = with_joints_moved(frames, ELBOW, (0, 0.3, 0), middle - 0.15, middle + 0.15)
    [true], [measured] = measures_of(engine, frames), measures_of(engine, glitching)
    assert true["peak_degrees"] - 8 < measured["peak_degrees"] <= true["peak_degrees"]
    assert measured["faults"] == []


def test_a_peak_that_was_out_of_view_is_null_and_no_small_range(engine):
    frames = clean(RAISE)
    middle, arm = frames[-1].t / 2, indices(["ElbowRight", "WristRight", "HandRight"])
    hidden = with_joints_moved(frames, arm, np.nan, middle - 0.5, middle + 0.5)
    assert measures_of(engine, hidden) == [no_measures("shoulder_right")]


def test_what_the_source_lacks_is_null_and_the_rest_stays(engine):
    [whole] = measures_of(engine, clean(RAISE))
    [no_legs] = measures_of(engine, with_joints_moved(clean(RAISE), LEGS, np.nan))
    assert no_legs == whole | {"quality": pytest.approx(whole["quality"], abs=0.02)}

    meter, joints = Meter(engine.model), engine.model.config.network.joints
    for t, [body] in clean(RAISE)[::3]:
        meter.add(t, body.joints, [0.1 if joint == "ElbowRight" else 0.9 for joint in joints])
    assert meter.degrees(RAISE) is None
    assert meter.measures(RAISE, 1.0, t - 1) == no_measures("shoulder_right")


def test_a_model_without_form_gives_range_and_times_alone(engine):
    config = engine.model.config.model_copy(update={"form": {}})
    older = CpuEngine(dataclasses.replace(engine.model, config=config))
    frames = clean(RAISE, 1.0, "elbow_flexion_left", 1.0, "shoulder_forward_elevation")
    expected = [each | {"quality": None, "faults": []} for each in measures_of(engine, frames)]
    assert measures_of(older, frames) == expected


def test_a_continuous_action_has_no_times_however_long_it_lasts():
    everyday = CpuEngine(load_model(find_model("everyday")))
    [measures] = measures_of(everyday, clean(*["clap"] * 55), labels=["clap"])
    assert measures["peak_degrees"] is not None
    assert measures["out_seconds"] is None


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_an_altered_raise_still_counts_and_has_the_right_fault(engine, raises, alteration):
    alter, fault = ALTERATIONS[alteration]
    take = raises[0]
    labels = {span.label for span in take.spans}
    [altered] = changed_by(alter, [take])
    before, after = (
        detect(engine, each.frames(), labels=labels)["events"] for each in (take, altered)
    )
    assert [event["completed"] for event in after] == [True] * len(take.spans)
    for good, bad in zip(before, after, strict=True):
        assert (good["measures"]["faults"], bad["measures"]["faults"]) == ([], [fault])
        assert bad["measures"]["quality"] < good["measures"]["quality"]


def test_noisy_depth_gives_a_range_but_no_verdict(engine, raises):
    [noisy] = changed_by(poor_depth, raises[:1])
    measures = measures_of(engine, noisy.frames())
    assert [(each["quality"], each["faults"]) for each in measures] == [(None, [])] * len(
        noisy.spans
    )
    assert all(each["peak_degrees"] > 120 for each in measures)


def test_a_prescribed_exercise_is_caught_when_it_is_small_and_stillness_is_not(engine, raises):
    tiny = list(changed_by(lambda *take: small(*take, peak=35), raises))

    def found(is_prescribed):
        total = 0
        for take in tiny:
            labels = {span.label for span in take.spans} if is_prescribed else None
            total += len(
                list(matches(detect(engine, take.frames(), labels=labels)["events"], take.spans))
            )
        return total

    assert found(True) > found(False)
    assert measures_of(engine, simulate([120.0]), labels=[RAISE]) == []


def test_quality_tells_the_test_peoples_correct_repetitions_from_the_others(engine, takes):
    qualities = {True: [], False: []}
    for take in takes:
        for event, span in matches(detect(engine, take.frames())["events"], take.spans):
            if (quality := event["measures"]["quality"]) is not None:
                qualities[span.correct].append(quality)
    assert len(qualities[False]) > 30
    assert auroc(np.array(qualities[True]), np.array(qualities[False])) > 0.9
