"""From an empty folder to a gesture that is recognised live, in a real browser."""

import shutil
import subprocess
import sys

import psutil
from playwright.sync_api import expect, sync_playwright

from harness import studio as user
from kinact_core.recordings.labels import read_labels
from kinact_models.store.model_file import find_model
from kinact_training.data.folder import read_data_folder
from studio_support import Studio, write_take
from support import eventually, has_ended
from videos import fake_camera_options, pictures_of, write_fake_camera


def test_two_gestures_are_recorded_trained_tried_and_corrected(data, page, tmp_path):
    takes, folder = data / "exercise_takes", tmp_path / "data"
    (tmp_path / "quick.toml").write_text("[schedule]\nupdates = 400\nstreams = 8\n")
    with (
        Studio(folder, "--recipe", tmp_path / "quick.toml") as studio,
        user.sensor_of(studio.url, speed=10) as sensor,
    ):
        page.goto(studio.link)
        user.record_gestures(page, sensor, takes)
        write_take(folder / "unlabelled.jsonl", [1.0])
        shutil.copy(find_model("exercise"), folder / "mine.safetensors")  # as by `kinact train`
        with sensor.holding_still():
            user.train(page)
        expect(page.locator("#scorecard .results .tag")).to_have_text(["Curl", "Wing"])
        (folder / "unlabelled.jsonl").unlink()

        counts = user.try_another_person(page, sensor, takes)
        assert all(done - 1 <= counted <= done for counted, done in counts.values()), counts

        page.get_by_role("button", name="That was wrong").first.click()
        page.get_by_role("button", name="No action").click()
        expect(page.locator("#message")).to_contain_text("Saved as idle/correction.jsonl")

        for path in takes.glob("102_18_7_1_1_stand.*"):  # an action that it is sure to miss
            shutil.copy(path, folder)
        expect(page.locator("#steps")).to_contain_text("3 actions")
        tap = user.repetitions(takes, "107_18_7_1_1_stand", "side_tap_right")[1]
        sensor.send([tap[0]] * 60)
        began = sensor.t
        sensor.send(tap + [tap[-1]] * 60)
        page.get_by_role("button", name="You missed one").click()
        page.get_by_role("button", name="Side tap right").click()
        expect(page.locator("#message")).to_contain_text("Saved as side_tap_right-correction")
        [span] = read_labels(folder / "side_tap_right-correction.labels.csv")
        assert began - 1 < span.start < span.end < sensor.t - 1
        expect(page.locator("#outdated")).to_be_visible()
        assert len(read_data_folder(folder)) == 5

        code = page.locator("#snippets pre").inner_text()
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as program:
            try:
                eventually(lambda: watchers_of_trial(studio) == 2)
                curl = user.repetitions(takes, "102_18_0_1_1_stand", "elbow_flexion_right")[0]
                sensor.send([curl[0]] * 60 + curl + [curl[-1]] * 30)
                assert program.stdout.readline().endswith(b"did it!\n")
            finally:
                program.kill()

        page.get_by_role("link", name="Train").click()
        page.get_by_role("button", name="Compare on all takes").click()
        expect(page.locator("#comparison")).to_contain_text("Does not know it")
        page.get_by_role("button", name="Use model 1").click()
        expect(page.locator("#message")).to_contain_text("Model 1 is in use")
        assert (folder / "mine.safetensors").read_bytes() == find_model("exercise").read_bytes()
        assert page.errors == []


def watchers_of_trial(studio):
    streams = studio.http.get(f"{studio.url}/v1/streams").json()["streams"]
    return next(stream["watchers"] for stream in streams if stream["name"] == "studio")


def test_a_training_can_be_cancelled_and_a_failed_one_says_why(studio, page):
    write_take(studio.folder / "a.jsonl", [1.0, "raise", 1.0, "raise"], labelled=slice(None))
    server = psutil.Process(studio.process.pid)
    page.goto(studio.link)
    page.get_by_role("link", name="Train").click()
    page.locator("#start-training").click()
    [child] = eventually(lambda: [p for p in server.children() if "train" in p.cmdline()])
    page.locator("#cancel-job").click()
    expect(page.locator("#start-training")).to_be_enabled()
    assert has_ended(child)
    assert studio.contents()["models"] == []

    (studio.folder / "a.jsonl").write_text("damaged")
    page.locator("#start-training").click()
    expect(page.locator("#job-error")).to_contain_text("Training failed: a.jsonl:")


def test_the_camera_is_recorded(studio, videos, tmp_path):
    pictures = [picture for _, picture in pictures_of(videos / "squat.mp4", 0, 1)]
    options = fake_camera_options(write_fake_camera(tmp_path / "camera.y4m", pictures, 15))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        page = browser.new_page()
        page.goto(studio.link)
        page.get_by_role("button", name="Use my camera").click()
        expect(page.locator("#source")).to_have_value("camera", timeout=60_000)
        page.get_by_role("button", name="Record freely").click()
        page.locator("#cue", has_text="0:01").wait_for()
        page.keyboard.press("Escape")
        page.locator("#message", has_text="as recording.jsonl").wait_for()
    assert studio.http.get("playback?name=recording.jsonl").status_code == 200
