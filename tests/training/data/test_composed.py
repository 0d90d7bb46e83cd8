from dataclasses import replace

import numpy as np
import pytest

from kinact_core.recordings.labels import UNSURE
from kinact_core.skeleton.joints import indices
from kinact_training.data.composed import compose
from kinact_training.data.segments import cut_segments
from training_support import clips

WRISTS, ANKLES = indices(["WristLeft", "WristRight"]), indices(["AnkleLeft", "AnkleRight"])


def takes(movement, label):
    return [replace(take, label=label) for take in cut_segments(clips([movement], range(2)))]


def test_both_arms_rise_where_one_did():
    [both, _] = compose(takes("elbow_flexion_left", "elbow_flexion_left"), ["both_arms"])
    left, right = np.ptp(both.poses[:, WRISTS, 1], axis=0)
    assert both.label == "elbow_flexion_both"
    assert left > 0.3
    assert right == pytest.approx(left, rel=0.2)


def test_a_jumping_jack_is_quick_and_parts_the_feet_while_the_arms_are_up():
    [jack, _] = compose(
        takes("shoulder_flexion_right", "shoulder_abduction_right"), ["jumping_jack"]
    )
    apart = np.ptp(jack.poses[:, ANKLES, 0], axis=1)
    top = jack.poses[:, WRISTS[0], 1].argmax()
    assert jack.seconds <= 1.5
    assert apart[top] > apart[0] + 0.12


def test_sitting_down_is_left_open_and_only_the_rise_after_a_rest_is_the_action():
    down, seated, up, *_ = compose(takes("sit", "sit_to_stand"), ["standing_up"])
    assert [down.label, seated.label, up.label] == [UNSURE, "idle", "sit_to_stand"]
    assert (down.following, seated.following) == (seated, up)
    assert up.poses[-1, 0, 1] - up.poses[0, 0, 1] > 0.2
