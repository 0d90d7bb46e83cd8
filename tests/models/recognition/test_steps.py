import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact_core.protocol.frames import Body, Frame
from kinact_core.skeleton.joints import STANDARD_POSE
from kinact_models.recognition.steps import Stepper


def frame(t, **places):
    return Frame(
        t, [Body(name, STANDARD_POSE + np.array([x, 0, 2.5])) for name, x in places.items()]
    )


def step_times(*times):
    stepper = Stepper(10)
    return [[step.t for step in stepper.push(frame(t, a=0)).steps] for t in times]


def numbers(*frames):
    stepper = Stepper(10)
    for each in frames:
        steps = stepper.push(each).steps
    return {person.body: person.number for person, _ in steps[-1].poses}


def test_a_frame_completes_the_steps_that_it_is_past_or_within_the_tolerance_of():
    assert step_times(5, 5.097, 5.098, 5.15, 5.42) == [[5], [], [5.1], [], [5.2, 5.3, 5.4]]


def test_a_repeated_time_is_skipped():
    assert step_times(1, 1, 1.1, 1.1) == [[1], [], [1.1], []]


@pytest.mark.parametrize("jump", [0.33, 7.06, -1e308, 1e308])
def test_steps_start_again_when_time_falls_or_jumps(jump):
    assert step_times(5, 5.05, jump)[-1] == [jump]


def test_a_gap_of_two_seconds_is_bridged():
    assert len(step_times(0.1, 2.1)[-1]) == 20


@given(st.lists(st.integers(1, 1900), min_size=1, max_size=30), st.sampled_from([0, -40, 1.8e9]))
def test_steps_are_even_and_interpolated_at_any_pace(gaps, origin):
    stepper, times = Stepper(10), np.cumsum([0, *gaps]) / 1000
    steps = [s for t in times for s in stepper.push(frame(origin + t, a=0.1 * t)).steps]
    expected = np.arange(int((times[-1] + 0.0025) * 10) + 1) / 10
    np.testing.assert_allclose([step.t - origin for step in steps], expected, atol=2e-6)
    np.testing.assert_allclose([s.poses[0][1][0, 0] for s in steps], 0.1 * expected, atol=3e-4)


def test_a_new_id_near_a_lost_person_is_that_person():
    later = [frame(1.9 + at / 10, c=1.4, d=-0.6) for at in range(10)]
    assert numbers(frame(0, a=0, b=1), *later) == {"c": 2, "d": 3}


def test_a_new_id_beside_someone_in_view_is_someone_else():
    assert numbers(frame(0, a=0), frame(0.1, b=0.1, a=0)) == {"a": 1, "b": 2}


def test_two_new_ids_go_to_the_nearest():
    assert numbers(frame(0, a=0, b=0.4), frame(0.1, c=0.35, d=0.05)) == {"d": 1, "c": 2}


def test_the_number_of_someone_who_left_is_free_again():
    assert numbers(frame(0, a=0, b=1), frame(1.5, b=1), frame(2.1, b=1, c=-2)) == {"c": 1, "b": 2}


def test_a_storm_of_new_ids_keeps_few_people():
    stepper = Stepper(10)
    for i in range(40):
        stepper.push(frame(i / 1000, **{str(i): i - 20}))
    assert len(stepper.tracker.people) == 24


def steps_of(frames, rate_hz=10):
    stepper = Stepper(rate_hz)
    return [
        (step.t, step.catching_up, [(person.number, pose[0, 0]) for person, pose in step.poses])
        for each in frames
        for step in stepper.push(each).steps
    ]


def test_someone_who_leaps_from_standing_is_in_every_step():
    """At 4 m/s they are within reach from one frame to the next, but not from step to step."""
    frames = [frame(n / 30, a=4 * np.clip(n / 30 - 1, 0, 0.3)) for n in range(90)]
    steps = [(late, [number for number, _ in poses]) for _, late, poses in steps_of(frames)]
    assert steps == [(False, [1])] * 30


def test_a_step_is_blended_from_the_last_frame_with_joints():
    frames = [frame(t, a=x) for t, x in [(0, 0), (0.04, 0.1), (0.08, np.nan), (0.16, 0.1)]]
    assert steps_of(frames)[-1] == (0.1, False, [(1, pytest.approx(0.1))])
