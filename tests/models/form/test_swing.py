import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact_core.skeleton.angles import ANGLES
from kinact_models.form.repetition import Repetition
from kinact_models.form.swing import find_swing


def through(*corners):
    """Straight lines through pairs of step and degrees."""
    steps, degrees = zip(*corners, strict=True)
    return np.interp(np.arange(steps[-1] + 1), steps, degrees)


def test_the_three_times_are_taken_a_tenth_from_each_end():
    swing = find_swing(through((0, 10), (5, 10), (15, 110), (45, 110), (65, 10), (70, 10)), True)
    assert swing == pytest.approx((10, 110, 6, 14, 47, 63))


def test_standing_up_is_measured_and_not_the_sitting_down_before_it():
    swing = find_swing(through((0, 2), (10, 95), (20, 5), (25, 5)), rises=False)
    assert (swing.rest, swing.peak, swing.returns) == (95, 5, None)


def test_a_way_out_that_was_not_seen_has_no_time():
    swing = find_swing(through((0, 140), (2, 150), (12, 10), (20, 90)), True, slice(0, 13))
    assert (swing.rest, swing.peak, swing.leaves) == (10, 150, None)


@given(st.lists(st.floats(0, 180) | st.just(20.0), min_size=1, max_size=30), st.booleans())
def test_any_angles_give_values_among_them_and_no_negative_time(degrees, rises):
    trace = np.tile(np.array(degrees)[:, None], len(ANGLES))
    repetition = Repetition.of(trace, 10, "knee_both", rises)
    assert {repetition.swing.rest, repetition.swing.peak} <= set(degrees)
    assert all(seconds is None or seconds >= 0 for seconds in repetition.seconds())
    assert not np.isinf(repetition.statistics()).any()
