"""The studio, in headless Chromium: `python benchmarks/studio.py [PART...]`. Needs KINACT_DATA."""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import Page, expect, sync_playwright

from harness import labelling, machine, studio
from harness.load import latency
from kinact_core.recordings.labels import labels_path
from kinact_core.recordings.writing import label_line, write_frames
from kinact_core.simulation.person import SimulatedPerson
from kinact_server.streams.demo import first_seconds

TAKES = Path(os.environ["KINACT_DATA"], "exercise_takes")
DRAWS = 10
# Moves the pointer along the timeline once for each picture, and gives the times between pictures.
SCRUB = """async (height) => {
  const canvas = document.querySelector("#timeline"), box = canvas.getBoundingClientRect();
  const times = [];
  for (let step = 0; step < 300; step++) {
    const place = { clientX: box.left + (box.width * step) / 300, clientY: box.top + height };
    canvas.dispatchEvent(new PointerEvent("pointermove", place));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, at) => time - times[at]);
}"""


@contextmanager
def new_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1440, "height": 900})


def api_of(address: studio.Address) -> httpx.Client:
    headers = {"Authorization": f"Bearer {studio.TOKEN}"}
    return httpx.Client(base_url=f"{address.url}/studio/api", headers=headers, timeout=60)


def copy_takes(folder: Path, count: int) -> None:
    paths = sorted(TAKES.glob("*.jsonl"))
    for number in range(count):
        path, copy = paths[number % len(paths)], folder / f"take_{number:03}.jsonl"
        shutil.copy(path, copy)
        shutil.copy(labels_path(path), labels_path(copy))


def loop(folder: Path) -> None:
    """The stream runs at its own pace, so the times are a person's."""
    with (
        studio.running_studio(folder) as address,
        new_page() as page,
        studio.sensor_of(address.url, speed=1) as sensor,
    ):
        page.goto(address.link)
        start = time.perf_counter()
        studio.record_gestures(page, sensor, TAKES)
        recorded = time.perf_counter()
        with sensor.holding_still():
            studio.train(page)
        trained = time.perf_counter()
        counts = studio.try_another_person(page, sensor, TAKES)
    print(f"recording took {recorded - start:.0f} s, and training {trained - recorded:.0f} s")
    for name, (counted, done) in counts.items():
        print(f"another person's {name}: {counted} counted, of {done}")


def proposals(folder: Path) -> None:
    results: dict[bool, list[Counter[str]]] = {False: [], True: []}
    with studio.running_studio(folder) as address, api_of(address) as api:
        for seed in range(DRAWS):
            for path in folder.iterdir():
                path.unlink()
            truth = labelling.prepare(TAKES, folder, seed)
            for save, draws in results.items():
                draws.append(labelling.label_all(api, truth, save=save))
    for save, draws in results.items():
        scores = [2 * each["right"] / (each["spans"] + each["proposed"]) for each in draws]
        mean = {key: np.mean([each[key] for each in draws]) for key in draws[0]}
        print(
            f"{'examples grow with each file' if save else 'the first examples alone'}: "
            f"F1 {np.mean(scores):.3f} ({min(scores):.2f} to {max(scores):.2f}), "
            f"{mean['clicks']:.0f} clicks against {mean['clicks_to_draw']:.0f} "
            f"for {mean['spans']:.0f} spans"
        )


def opening(folder: Path) -> None:
    copy_takes(folder, 500)
    with studio.running_studio(folder) as address, new_page() as page:
        page.goto(address.link)
        first = "document.querySelector('.take{}') && performance.now()"
        listed = page.wait_for_function(f"() => {first.format('')}").json_value()
        pictured = page.wait_for_function(f"() => {first.format(' svg')}").json_value()
    print(f"500 files: listed after {listed:.0f} ms, and the first picture after {pictured:.0f} ms")


def scrubbing(folder: Path) -> None:
    person = SimulatedPerson()
    write_frames(folder / "hour.jsonl", first_seconds(person.perform(person.routine()), 3600))
    (folder / "hour.labels.csv").write_text("".join(map(label_line, [None, *person.spans])))
    with studio.running_studio(folder) as address, new_page() as page:
        page.goto(address.link)
        start = time.perf_counter()
        page.get_by_role("link", name="Label").click()
        expect(page.locator("#clock")).to_contain_text("/", timeout=120_000)
        print(
            f"an hour with {len(person.spans)} spans opens in {time.perf_counter() - start:.1f} s"
        )
        page.locator("#propose-from").select_option("none")
        expect(page.locator("#label-hint")).not_to_contain_text("Looking", timeout=120_000)
        for shown, height in ("a minute", 8), ("all of it", 60):
            page.locator("#timeline").hover(position={"x": 5, "y": height})
            page.mouse.down()
            median, p99 = np.percentile(page.evaluate(SCRUB, height), [50, 99])
            page.mouse.up()
            print(f"scrubbing with {shown} shown: {median:.1f} ms a picture, p99 {p99:.1f} ms")
            page.keyboard.press("0")


def training(folder: Path) -> None:
    """With the studio's page open, since that keeps asking for the folder and the progress."""
    copy_takes(folder, 84)

    def measure(when: str) -> None:
        measuring = latency(address.url, 1, 30, token=studio.TOKEN)
        with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop
            median, p99 = thread.submit(asyncio.run, measuring).result()
        print(f"a live stream {when}: median {median:.2f} ms, p99 {p99:.2f} ms")

    with studio.running_studio(folder) as address, new_page() as page:
        page.goto(address.link)
        page.get_by_role("link", name="Train").click()
        measure("before training")
        page.locator("#start-training").click()
        expect(page.locator("#job")).to_contain_text("Training", timeout=120_000)
        measure("during training")
        expect(page.locator("#job")).to_be_visible()


PARTS = {part.__name__: part for part in (loop, proposals, opening, scrubbing, training)}

if __name__ == "__main__":
    print(machine.describe())
    expect.set_options(timeout=20_000)
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
