"""Make the studio's screenshots from the simulated person. Needs `chromium`."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from kinact_core.recordings.writing import label_line, write_frames
from kinact_core.simulation.person import SimulatedPerson

DOCS = Path(__file__).parent
ACTIONS = {
    "wing": "shoulder_abduction_left",
    "curl": "elbow_flexion_right",
    "reach": "shoulder_forward_elevation",
}


def fill(folder: Path) -> None:
    for seed, (name, movement) in enumerate(ACTIONS.items()):
        person = SimulatedPerson(seed)
        write_frames(folder / f"{name}.jsonl", person.perform([1.0, movement] * (7 - seed)))
        spans = [span._replace(label=name) for span in person.spans]
        (folder / f"{name}.labels.csv").write_text("".join(map(label_line, [None, *spans])))
    wing, curl, reach = ACTIONS.values()
    script = [1.0, curl, 0.5, wing, 1.0, "kick", 1.0, reach, 0.5, wing, 0.5, curl, 1.0]
    for seed, day in enumerate(["monday", "tuesday"], start=10):
        write_frames(folder / f"{day}.jsonl", SimulatedPerson(seed).perform(script))


def shoot(page: Page) -> None:
    page.get_by_role("button", name="Play take 2 of Wing").click()
    page.wait_for_function("() => document.querySelector('#take-bar progress').value > 0.3")
    page.screenshot(path=DOCS / "studio.png")
    page.get_by_role("link", name="Label").click()
    page.get_by_role("button", name="and go on").wait_for()
    for key in "ArrowDown", "Enter", "Enter":
        page.keyboard.press(key)
        page.wait_for_timeout(900)
    page.screenshot(path=DOCS / "studio-label.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        fill(folder := Path(scratch, "my_data"))
        kinact = Path(sys.executable).with_name("kinact")
        command = [kinact, "studio", folder, "--port", "0", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
            try:
                ready = next(line for line in studio.stdout if line.startswith("Ready"))
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 840})
                page.goto(re.search(r"http://\S+", ready)[0])
                page.locator(".take svg").nth(17).wait_for()
                shoot(page)
            finally:
                studio.terminate()


if __name__ == "__main__":
    main()
