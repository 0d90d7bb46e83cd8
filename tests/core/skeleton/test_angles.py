import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact_core.simulation.motion import hold
from kinact_core.skeleton.angles import ANGLES, TRUNK_ANGLES, angles_of, joints_of
from kinact_core.skeleton.bones import rotation
from kinact_core.skeleton.joints import JOINTS, STANDARD_POSE, mirror

BENT = hold(
    STANDARD_POSE,
    {
        "upper_arm_right": (1, 0, 0),
        "forearm_right": (0, 1, 0),
        "thigh_left": (0, 0, -1),
        "shin_left": (0, -1, 0),
    },
)


def named(pose):
    return dict(zip(ANGLES, angles_of(pose[None].astype(float))[0], strict=True))


def test_angles_are_small_in_standing_and_square_where_limbs_are():
    assert max(map(abs, named(STANDARD_POSE).values())) < 35
    angles = named(BENT)
    for name in "shoulder_right", "elbow_right", "hip_left", "knee_left", "arm_out_right":
        assert angles[name] == pytest.approx(90, abs=1.5), name
    assert named(mirror(BENT))["shoulder_left"] == pytest.approx(angles["shoulder_right"])


@pytest.mark.parametrize(("towards", "forward", "side"), [((0, 1, -1), 45, 0), ((1, 1, 0), 0, 45)])
def test_the_trunk_leans_by_the_persons_own_front_and_right(towards, forward, side):
    angles = named(hold(STANDARD_POSE, {"torso": towards}) @ rotation(yaw=130))
    assert (angles["trunk_forward"], angles["trunk_side"]) == pytest.approx((forward, side), abs=2)


@given(st.floats(-180, 180), st.floats(-40, 40), st.floats(0.4, 2))
def test_limbs_angles_do_not_depend_on_the_sensors_place_or_the_bodys_size(yaw, pitch, size):
    moved = size * BENT @ rotation(yaw, pitch) + (1, 0, 3)
    limbs = slice(-len(TRUNK_ANGLES))
    np.testing.assert_allclose(*angles_of(np.array([BENT, moved]))[:, limbs], atol=1e-4)


@pytest.mark.parametrize("joint", JOINTS)
def test_a_missing_joint_spoils_only_the_angles_that_are_taken_from_it(joint):
    pose = BENT.copy()
    pose[JOINTS.index(joint)] = np.nan
    for name, degrees in named(pose).items():
        if joint not in joints_of(name):
            assert np.isfinite(degrees)
        elif not name.endswith("both") and not name.startswith("trunk"):
            assert np.isnan(degrees)
