"""Counting from videos, the pose estimator's speed, and the page's latency.

KINACT_DATA=... python benchmarks/camera.py [PART...]
"""

import asyncio
import shutil
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from playwright.async_api import async_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its makers of videos

from harness import machine
from harness.clips import EMPTY_ROOM, EMPTY_SECONDS, REPETITIONS, count_by_angle, right_and_wrong
from harness.load import latency, running_server
from harness.scores import DATA, engine_of, show
from harness.teaching import train
from kinact_core.camera.blazepose import BlazePose
from kinact_core.camera.estimator import PoseEstimator
from kinact_core.camera.pictures import Video, open_container
from kinact_core.camera.weights import fetch_weights
from kinact_core.recordings.labels import labels_path, read_labels
from kinact_core.recordings.reading import read_frames
from kinact_core.recordings.writing import label_line, write_frames
from kinact_models.recognition.offline import detect
from kinact_training.data.folder import read_data_folder
from kinact_training.evaluation.outcomes import judge_all, tally
from videos import fake_camera_options, pictures_of, write_fake_camera, write_video

VIDEOS = DATA / "videos"
ALL_REPETITIONS = sum(sum(wanted.values()) for wanted in REPETITIONS.values())
# Seconds in which each clip shows one repetition, and whether it must be flipped to be the right's.
TEACHING_CLIPS = {
    "shoulder_abduction_right": [
        ("side_raise_seated_left", 1.5, 8, True),
        ("side_raise_seated_left", 12.5, 19, True),
        ("side_raise_desk_right", 6.7, 9.3, False),
    ],
    "elbow_flexion_right": [
        ("curl_left_side", 0, 5.5, True),
        ("curl_left_side", 6, 10, True),
        ("curls_side", 3.4, 5.4, False),
    ],
}
KINECT_TEACHER, TAKES = "102", 3
TIME_EACH_PREDICTION = """
  window.delays = [];
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    if (typeof message === "string") {
      if (!this.taken) {
        this.addEventListener("message", ({ data }) => {
          const { type, t } = JSON.parse(data);
          const taken = this.taken.find((each) => each >= t - 0.003);
          if (type === "prediction") delays.push(performance.now() - 1000 * taken);
        });
      }
      this.taken = [...(this.taken ?? []).slice(-30), JSON.parse(message).t];
    }
    send.call(this, message);
  };
"""


def estimates_of(name, change=lambda picture: picture, every=1):
    estimator = PoseEstimator()
    with open_container(VIDEOS / f"{name}.mp4") as container:
        for index, (t, picture) in enumerate(Video(container, None).pictures()):
            if index % every == 0:
                yield estimator.estimate(change(picture), t), picture.shape[1::-1]


def counted(engine, frames, wanted):
    detection = detect(engine, frames)
    return right_and_wrong(detection["counts"], len(detection["events"]), wanted)


def counting():
    engine, totals = engine_of("exercise"), np.zeros(4, int)
    print(f"{'':<24} repetitions; ours right, wrong; one angle's right, wrong")
    for name, wanted in REPETITIONS.items():
        estimates = list(estimates_of(name))
        points = np.array([each.places * size for each, size in estimates if each.frame.bodies])
        by_angle = {label: count_by_angle(points, label) for label in wanted}
        row = counted(engine, [each.frame for each, _ in estimates], wanted)
        row += right_and_wrong(by_angle, sum(by_angle.values()), wanted)
        totals += row
        print(f"{name:<24}", sum(wanted.values()), *row)
    print(f"{'all':<24}", ALL_REPETITIONS, *totals)

    frames = [each.frame for each, _ in estimates_of(EMPTY_ROOM)]
    empty = [frame for frame in frames if any(a <= frame.t <= b for a, b in EMPTY_SECONDS)]
    with_a_body = sum(bool(frame.bodies) for frame in empty)
    events = len(detect(engine, frames)["events"])
    print(f"{EMPTY_ROOM}: {events} events; a body in {with_a_body} of {len(empty)} empty pictures")


def poor_copies():
    """Flipped, at half the size and half the rate. No setting was chosen on these."""
    engine, totals = engine_of("exercise"), np.zeros(2, int)
    sides = {"left": "right", "right": "left"}

    def change(picture):
        return cv2.resize(picture[:, ::-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    for name, wanted in REPETITIONS.items():
        flipped = {
            "_".join(sides.get(word, word) for word in label.split("_")): count
            for label, count in wanted.items()
        }
        totals += counted(
            engine, [each.frame for each, _ in estimates_of(name, change, 2)], flipped
        )
    print(f"poor copies: {totals[0]} of {ALL_REPETITIONS} right, {totals[1]} wrong")


def webcam_pictures(name, fps):
    """At 640 × 480."""
    pictures = pictures_of(VIDEOS / f"{name}.mp4", end=17, fps=fps)
    return [cv2.resize(picture[:, 80:560], (640, 480)) for _, picture in pictures]


def speed():
    cv2.setNumThreads(0)
    pictures = webcam_pictures("side_raise_seated", 25)
    estimator, network = PoseEstimator(), BlazePose(fetch_weights()).landmarker
    timed = enumerate(cycle(pictures))
    square = np.zeros((256, 256, 3), np.float32)

    def estimate():
        index, picture = next(timed)
        estimator.estimate(picture, index / 30)

    seconds = machine.race({"ours": estimate, "alone": lambda: network(square)}, 15, 0.3)
    print(
        f"pictures a second: {1 / seconds['ours']:.0f}, which is "
        f"{seconds['alone'] / seconds['ours']:.0%} of the network alone"
    )


async def page_latency(url, camera_file):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=fake_camera_options(camera_file)
        )
        page = await browser.new_page()
        await page.add_init_script(TIME_EACH_PREDICTION)
        await page.goto(url)
        await page.get_by_role("button", name="Use my camera").click()
        await page.wait_for_selector("#camera circle")
        for streams in 0, 100:
            await page.evaluate("delays = []")
            beside = await (latency(url, streams, 20) if streams else asyncio.sleep(20))
            median = np.median(await page.evaluate("delays"))
            rate = await page.inner_text("#fps")
            text = f"picture to prediction: median {median:.0f} ms, at {rate} pictures a second"
            print(
                f"{text}; {streams} streams beside it: p99 {beside[1]:.1f} ms" if beside else text
            )


def page():
    with tempfile.TemporaryDirectory() as work, running_server() as (url, _):
        pictures = webcam_pictures("side_raise_desk", 30)
        asyncio.run(page_latency(url, write_fake_camera(Path(work, "camera.y4m"), pictures, 30)))


def taught_from_videos(options):
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work, "videos")
        for label, clips in TEACHING_CLIPS.items():
            for number, (name, start, end, flipped) in enumerate(clips):
                pictures = pictures_of(VIDEOS / f"{name}.mp4", start, end, fps=30)
                pictures = [(t, p[:, ::-1] if flipped else p) for t, p in pictures]
                write_video(folder / label / f"{number}.mp4", pictures)
        engine, _ = train(folder, *options)
    outcomes = judge_all(engine, read_data_folder(DATA / "exercise_takes"))
    for label in TEACHING_CLIPS:
        show(f"from videos, on a Kinect: {label}", tally(outcomes, [label]).measures())


def taught_from_a_kinect(options):
    one_armed = {
        name: wanted
        for name, wanted in REPETITIONS.items()
        if all(label.endswith(("_left", "_right")) for label in wanted)
    }
    labels = {label for wanted in one_armed.values() for label in wanted}
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work, "kinect")
        for path in sorted((DATA / "exercise_takes").glob(f"{KINECT_TEACHER}_*.jsonl")):
            spans = read_labels(labels_path(path))[:TAKES]
            copy = folder / f"{spans[0].label}.jsonl"
            if len(spans) == TAKES and spans[0].label in labels and not copy.exists():
                write_frames(copy, (each for each in read_frames(path) if each.t <= spans[-1].end))
                labels_path(copy).write_text("".join(map(label_line, [None, *spans])))
        engine, _ = train(folder, *options)
    for name, wanted in one_armed.items():
        right, wrong = counted(engine, read_frames(VIDEOS / f"{name}.mp4"), wanted)
        print(f"from a Kinect, on {name}: {right} of {sum(wanted.values())}, {wrong} wrong")


def teaching(*options):
    print("kinact train", *options)
    taught_from_videos(options)
    taught_from_a_kinect(options)


def from_scratch():
    """`exercise` knows these actions, and would otherwise lend its weights."""
    teaching("--init", "none")


def for_any_source():
    teaching("--init", "none", "--recipe", "any_source")


PARTS = (counting, poor_copies, speed, page, from_scratch, for_any_source)

if __name__ == "__main__":
    print(machine.describe())
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
