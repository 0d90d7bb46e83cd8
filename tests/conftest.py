import os
import shutil
import sys
from pathlib import Path

import httpx
import hypothesis
import pytest
from playwright.sync_api import expect, sync_playwright

from faulty_proxy import FaultyProxy
from kinact_core.camera.weights import has_weights, weights_folder
from kinact_core.recordings.writing import write_frames
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.store.model_file import find_model, load_model
from support import Server, need, simulate

hypothesis.settings.register_profile(
    "kinact", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("kinact")


@pytest.fixture(scope="session", autouse=True)
def no_settings_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("KINACT_")]:
            if name != "KINACT_DATA":
                patch.delenv(name)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session")
def data():
    need(os.environ.get("KINACT_DATA"), "the data sets; set KINACT_DATA")
    return Path(os.environ["KINACT_DATA"])


@pytest.fixture(scope="session")
def pose_weights():
    need(has_weights(), "the pose estimator's weights; `make test` fetches them")
    return weights_folder()


@pytest.fixture(scope="session")
def videos(data, pose_weights):
    return data / "videos"


@pytest.fixture(scope="session")
def engine():
    return CpuEngine(load_model(find_model("exercise")))


@pytest.fixture(scope="session")
def frames():
    return simulate()


@pytest.fixture(scope="session")
def recording(frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("recordings") / "take.jsonl"
    write_frames(path, frames)
    return path


@pytest.fixture(scope="session")
def server():
    with Server("--allow-origin", "https://game.example") as running:
        yield running


@pytest.fixture(scope="session")
def forgetful_server():
    """Its runs' histories hold two event messages, and it waits and remembers for 3 s."""
    program = (
        "from kinact_server.streams import history; history.MAX_HISTORY_MESSAGES = 2; "
        "from kinact_cli.main import main; main()"
    )
    options = "--resume-seconds", 3, "--recent-seconds", 3
    with Server(*options, program=(sys.executable, "-c", program)) as running:
        yield running


@pytest.fixture
def proxy(server):
    """In front of `server`."""
    with FaultyProxy(server.port) as running:
        yield running


@pytest.fixture
def page():
    """A page in a real Chromium. `page.errors` collects what its console complains of."""
    need(shutil.which("chromium"), "chromium on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda m: page.errors.append(m.text) if m.type == "error" else None)
        yield page
        browser.close()


@pytest.fixture(scope="session")
def http(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield client
