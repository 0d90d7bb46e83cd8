"""The real networks, on real clips."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinact as library
from kinact_core.camera.blazepose import Landmarks
from kinact_core.camera.estimator import PoseEstimator
from kinact_core.camera.hints import Hint
from kinact_core.camera.lifting import Lifter
from kinact_core.skeleton.joints import JOINTS, STANDARD_POSE
from kinact_core.skeleton.trackers import MEDIAPIPE, Y_DOWN
from support import kinact
from videos import pictures_of, write_video

HIP = JOINTS.index("HipLeft")


def estimates(pictures):
    estimator = PoseEstimator()
    return [estimator.estimate(picture, t) for t, picture in pictures]


@pytest.mark.parametrize(
    ("name", "label", "counts"),
    [
        ("side_raise_both", "shoulder_abduction_both", [1]),
        ("curl_left_side", "elbow_flexion_left", [2]),
        ("jumping_jacks", "jumping_jack", [6, 7]),
    ],
)
def test_real_clips_are_counted_with_no_option(videos, name, label, counts):
    assert library.detect(videos / f"{name}.mp4")["counts"] in [{label: n} for n in counts]


def test_a_video_gives_the_same_through_the_library_rest_convert_and_replay(
    videos, server, http, tmp_path
):
    video = videos / "side_raise_both.mp4"
    expected = library.detect(video)
    assert len(expected["events"]) == 1
    assert http.post("/v1/detect", content=video.read_bytes()).json() == expected
    assert kinact("convert", video, tmp_path / "take.jsonl").returncode == 0
    assert library.detect(tmp_path / "take.jsonl") == expected
    assert "shoulder_abduction_both × 1" in kinact("replay", video, "--server", server.url).stdout


def test_mirrored_gives_a_selfie_its_own_sides_back(videos, tmp_path):
    left_arm = pictures_of(videos / "side_raise_seated_left.mp4", 1, 8, fps=10)
    selfie = write_video(tmp_path / "selfie.mp4", [(t, p[:, ::-1]) for t, p in left_arm])
    assert library.detect(selfie)["counts"] == {"shoulder_abduction_right": 1}
    reply = json.loads(kinact("detect", selfie, "--mirrored", "--json").stdout)
    assert reply["counts"] == {"shoulder_abduction_left": 1}


def test_furniture_is_nobody_before_and_after_someone_has_passed(videos):
    room = videos / "walk_empty_room.mp4"
    pictures = pictures_of(room, 0, 22.5, fps=5)
    seen = {t: each for (t, _), each in zip(pictures, estimates(pictures), strict=True)}
    assert not any(each.frame.bodies for t, each in seen.items() if t < 6 or t > 20)
    assert all(each.frame.bodies for t, each in seen.items() if 7.5 < t < 18.5)
    assert {each.hint for t, each in seen.items() if 2 < t < 6} == {Hint.NOBODY}


def test_it_stays_with_its_person_when_a_larger_one_comes_in(videos):
    [(_, first)] = pictures_of(videos / "side_raise_overhead.mp4", end=0)
    larger = cv2.resize(first[100:500, 70:295], first.shape[1::-1])
    alone, both = np.hstack([first, np.zeros_like(first)]), np.hstack([first, larger])
    pictures = [(n / 5, alone if n < 3 else both) for n in range(20)]
    assert all(each.places[HIP, 0] < 0.5 for each in estimates(pictures))
    assert estimates(pictures[-1:])[0].places[HIP, 0] > 0.5  # whom it would have started with


def test_someone_who_is_too_near_is_told_to_step_back(videos):
    [(_, picture)] = pictures_of(videos / "side_raise_both.mp4", end=0)
    hints = [each.hint for each in estimates([(n / 2, picture[:200].copy()) for n in range(5)])]
    assert hints == [None, None, None, Hint.TOO_NEAR, Hint.TOO_NEAR]


@given(st.floats(-0.6, 0.6), st.floats(-0.4, 0.4), st.floats(1.5, 6))
def test_a_body_is_put_back_where_the_camera_saw_it(x, y, distance):
    pose = np.array(
        [STANDARD_POSE[JOINTS.index(n) if n in JOINTS else 3] for n in MEDIAPIPE.joints]
    )
    pose[:, 2] = 0
    in_camera = pose + np.array([x, y, distance])
    size, focal_pixels = np.array([640.0, 480.0]), 320 / np.tan(np.radians(30))
    points = size / 2 - focal_pixels * in_camera[:, :2] / in_camera[:, 2:]
    visibility = np.where(np.array(MEDIAPIPE.joints) == "KneeLeft", 0.1, 1.0)
    body = Lifter().body("1", Landmarks(1, points, pose * Y_DOWN, visibility, None), size, 0)

    wrist = MEDIAPIPE.joints.index("WristRight")
    assert body.pose()[JOINTS.index("WristRight")] == pytest.approx(in_camera[wrist], abs=0.001)
    assert np.isnan(body.pose()[JOINTS.index("KneeLeft")]).all()
