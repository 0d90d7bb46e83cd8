import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact_core.protocol.frames import Body, Frame, parse_frame
from kinact_core.skeleton.joints import JOINTS
from kinact_models.recognition.recogniser import Recogniser
from support import COUNTS, ended, of_type, recognise, renamed, shifted, simulate, together

MID_REPETITION = 65  # a frame half way through the first repetition


def counts(engine, frames):
    return recognise(engine, frames)[-1]["counts"]


def changed(frames, change):
    return [
        Frame(t, [Body(name, change(joints.copy())) for name, joints, _ in bodies])
        for t, bodies in frames
    ]


def test_each_action_is_decided_early_and_then_ends_with_its_count(engine, frames):
    events = of_type(recognise(engine, frames), "event")
    assert [event["phase"] for event in events] == ["decided", "ended"] * 3
    assert [event["count"] for event in events[1::2]] == [1, 2, 1]
    for decided, end in zip(events[::2], events[1::2], strict=True):
        assert (decided | {"phase": "ended"}).items() <= end.items()
        assert end["completed"]
        assert end["start"] < end["decided_at"] < (end["start"] + end["end"]) / 2


def test_a_prediction_has_scores_progress_and_trust(engine, frames):
    predictions = of_type(recognise(engine, frames), "prediction")
    for prediction in predictions:
        scores = prediction["scores"]
        assert sum(scores.values()) == pytest.approx(1, abs=1e-3)
        assert scores[prediction["label"]] == prediction["confidence"] == max(scores.values())
        assert len(prediction["trust"]) == len(engine.model.info["joints"])
        assert prediction["position"] == pytest.approx([0, 0, 2.5], abs=0.1)
    assert predictions[0]["progress"] == 0
    assert 0.3 < predictions[MID_REPETITION // 3]["progress"] < 0.7


def test_a_displaced_joint_and_no_other_loses_trust(engine):
    frames = simulate(glitches_per_minute=0)
    for frame in frames[100:109]:
        frame.bodies[0].joints[JOINTS.index("KneeRight")] += (0.3, 0, 0)
    trust = of_type(recognise(engine, frames), "prediction")[35]["trust"]
    distrusted = [j for j, tau in zip(engine.model.info["joints"], trust, strict=True) if tau < 0.5]
    assert distrusted == ["KneeRight"]


@pytest.mark.parametrize("fps", [7, 15, 29.97, 60, 240])
def test_any_frame_rate_gives_the_same_counts(engine, fps):
    assert counts(engine, simulate(fps=fps)) == COUNTS


def test_lost_frames_change_no_count(engine, frames):
    rng = np.random.default_rng(0)
    assert counts(engine, [frame for frame in frames if rng.random() > 0.4]) == COUNTS


@pytest.mark.parametrize("lost", [0, 4, 15])
@pytest.mark.parametrize("at", [45, MID_REPETITION, 90])
def test_a_new_id_mid_repetition_changes_no_count(engine, frames, at, lost):
    empty = [Frame(frame.t, []) for frame in frames[at : at + lost]]
    messages = recognise(engine, frames[:at] + empty + renamed(frames[at + lost :], "new"))
    assert messages[-1]["counts_by_person"] == {"1": COUNTS}
    assert ended(messages)[-1]["body"] == "new"
    answers = [m["t"] for m in messages if m["type"] in ("prediction", "ack")]
    assert answers == pytest.approx(np.arange(len(answers)) / 10)


def test_someone_lost_half_way_is_not_counted(engine, frames):
    empty = [Frame(frame.t, []) for frame in frames[MID_REPETITION:]]
    recogniser = Recogniser(engine)
    messages = [m for frame in frames[:MID_REPETITION] + empty for m in recogniser.push(frame)]
    assert [(event["completed"], event["count"]) for event in ended(messages)] == [(False, 0)]
    assert recogniser.finish()[-1]["counts"] == {}


@pytest.mark.parametrize("jump", [0, 500])
def test_a_clock_jump_ends_the_open_action_and_keeps_the_counts(engine, frames, jump):
    half_of_the_second = 135
    events = ended(recognise(engine, frames[:half_of_the_second] + shifted(frames, jump)))
    assert [(event["completed"], event["count"]) for event in events[:4]] == [
        (True, 1),
        (False, 1),
        (True, 2),
        (True, 3),
    ]


def test_six_people_get_what_each_would_get_alone(engine):
    people = [simulate(seed=i, body=str(i), position=(i - 3, 0, 3))[:260] for i in range(6)]
    crowd = of_type(recognise(engine, together(*people)), "prediction")
    for number, frames in enumerate(people, 1):
        alone = of_type(recognise(engine, frames), "prediction")
        own = [p | {"person": 1, "event": 0} for p in crowd if p["person"] == number]
        assert own == [p | {"event": 0} for p in alone]


def test_people_who_cross_keep_their_own_counts(engine, frames):
    walker = simulate([20.0], seed=1, body="walker", position=(-1, 0, 2.6))
    for frame in walker:
        frame.bodies[0].joints[:, 0] += 0.2 * frame.t
    assert recognise(engine, together(walker, frames))[-1]["counts_by_person"] == {"2": COUNTS}


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 74), st.integers(1, 75), st.floats())))
def test_no_joint_value_poisons_a_body_or_reaches_another(engine, faults):
    victim = simulate([2.0, "elbow_flexion_left", 1.0], body="victim")
    other = simulate([1.0, "side_tap_left", 3.0], seed=1, body="other", position=(1.5, 0, 3))
    for at, first, count, value in faults:
        victim[at + 1].bodies[0].joints.reshape(-1)[first : first + count] = value
    messages = recognise(engine, together(other, victim))
    json.dumps(messages, allow_nan=False)
    assert messages[-1]["counts_by_person"]["2"]["elbow_flexion_left"] == 1
    alone = of_type(recognise(engine, other[: len(victim)]), "prediction")
    beside = [p for p in of_type(messages, "prediction") if p["body"] == "other"]
    assert [p | {"event": 0} for p in beside] == [p | {"event": 0} for p in alone]


@pytest.mark.parametrize("value", [np.nan, 0.0, 1e30])
@pytest.mark.parametrize("lacking", [("Knee", "Ankle", "Foot"), ("Wrist", "Spine"), ("Head",)])
def test_joints_that_the_action_does_not_need_may_be_missing(engine, frames, lacking, value):
    def drop(joints):
        joints[[name.startswith(lacking) for name in JOINTS]] = value
        return joints

    assert counts(engine, changed(frames, drop)) == COUNTS


def test_a_sender_that_never_gives_the_elbows_is_told_once(engine, frames):
    elbows = np.array([[name.startswith("Elbow")] for name in JOINTS])
    [error] = of_type(
        recognise(engine, changed(frames, lambda j: np.where(elbows, np.nan, j))), "error"
    )
    assert "ElbowLeft, ElbowRight, which" in error["message"]


def test_kinect_v1_skeletons_work(engine, frames):
    order = [0, 1, 20, *range(3, 20)]
    v1 = [{"t": t, "bodies": [{"id": 7, "joints": b[0].joints[order].tolist()}]} for t, b in frames]
    assert counts(engine, map(parse_frame, v1)) == COUNTS


def test_an_empty_room_is_acknowledged(engine):
    messages = recognise(engine, [Frame(i / 30, []) for i in range(31)])
    assert messages[:-1] == [{"type": "ack", "t": i / 10} for i in range(11)]


def test_a_threshold_that_is_never_reached_gives_no_event(engine, frames):
    assert not of_type(recognise(engine, frames, min_confidence=1.0), "event")
