""" "Use my camera", with a real clip in Chromium's fake camera."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support import eventually, need
from videos import fake_camera_options, pictures_of, write_fake_camera

FPS = 10


@pytest.fixture
def open_page(server):
    need(shutil.which("chromium"), "chromium on PATH")
    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:

        def opened(options):
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=options
            )
            page = browser.new_page()
            page.addresses, page.errors = [], []
            page.on("request", lambda request: page.addresses.append(request.url))
            page.on("websocket", lambda socket: page.addresses.append(socket.url))
            page.on("pageerror", lambda error: page.errors.append(str(error)))
            page.goto(server.url)
            return page

        yield opened


@pytest.fixture
def two_raises(videos, tmp_path):
    """Chromium's options for a camera that shows them."""
    clip = videos / "side_raise_seated_left.mp4"
    raises = [picture for _, picture in pictures_of(clip, 1, 12.5, FPS)]
    nobody = [raises[0] * 0] * 20 * FPS  # until the test ends, before the file starts again
    file = write_fake_camera(tmp_path / "camera.y4m", raises + nobody, FPS)
    return fake_camera_options(file)


def test_a_workout_is_done_in_front_of_the_camera(open_page, server, two_raises):
    page = open_page(two_raises)
    page.goto(f"{server.url}/workout?exercise=shoulder_abduction_left&reps=2&degrees=80")
    page.get_by_role("button", name="Use my camera").click()
    page.get_by_role("button", name="Skip the rest").click()
    expect(page.locator("#totals")).to_contain_text("2 of 2")
    expect(page.locator(".repetitions .fault")).to_have_text(["", ""])
    eventually(lambda: not server.listing("camera"))
    assert not page.errors


def test_two_raises_are_counted_and_nothing_leaves_loopback(open_page, server, two_raises):
    page = open_page(two_raises)

    page.get_by_role("button", name="Use my camera").click()
    expect(page.locator("#camera circle").first).to_be_visible()
    expect(page.locator("#camera p")).to_contain_text("Nobody is in view")
    expect(page.locator("#counts li:not(.none)")).to_have_text(["2Shoulder abduction left"])
    server.wait_until("camera", counts={"shoulder_abduction_left": 2})

    page.get_by_role("button", name="Stop my camera").click()
    expect(page.locator("#camera")).to_be_hidden()
    eventually(lambda: not server.listing("camera"))
    assert "/v1/camera" in {urlsplit(address).path for address in page.addresses}
    assert {urlsplit(address).hostname for address in page.addresses} == {"127.0.0.1"}
    assert not page.errors


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--use-fake-device-for-media-stream", "--deny-permission-prompts"], "was refused"),
        (
            ["--use-fake-device-for-media-stream=device-count=0", "--use-fake-ui-for-media-stream"],
            "No camera was found",
        ),
    ],
)
def test_a_camera_that_cannot_be_had_gets_its_fix(open_page, pose_weights, options, message):
    page = open_page(options)
    page.get_by_role("button", name="Use my camera").click()
    expect(page.locator("#notice")).to_contain_text(message)
    expect(page.get_by_role("button", name="Use my camera")).to_be_visible()
    expect(page.locator("#camera")).to_be_hidden()
