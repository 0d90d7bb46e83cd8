"""Make the README's screenshot from the running demo: `python docs/screenshot.py [FOLDER]`.

With a folder, it writes the light, dark and phone versions there instead. Needs `chromium`.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

LOOKS = {
    "light": {"viewport": {"width": 1440, "height": 900}, "color_scheme": "light"},
    "dark": {"viewport": {"width": 1440, "height": 900}, "color_scheme": "dark"},
    "phone": {"viewport": {"width": 390, "height": 844}, "color_scheme": "light"},
}


def shoot(url: str, files: dict[str, Path]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        pages = {look: browser.new_page(**LOOKS[look], device_scale_factor=1.5) for look in files}
        for page in pages.values():
            page.goto(url)
        page.wait_for_timeout(21_000)  # until the charts are full
        for look, page in pages.items():
            page.locator(
                "#now.acting #progress-text", has_text=re.compile(r"^(2[6-9]|3\d)%")
            ).wait_for()
            page.locator("#displace").dispatch_event("click")
            page.locator("#distrusted.some").wait_for()
            page.wait_for_timeout(350)
            page.evaluate("window.requestAnimationFrame = () => 0")  # hold this picture
            page.screenshot(path=files[look], full_page=True)


def main() -> None:
    files = {"light": Path(__file__).with_name("dashboard.png")}
    if sys.argv[1:]:
        files = {look: Path(sys.argv[1], f"{look}.png") for look in LOOKS}
    command = [Path(sys.executable).with_name("kinact"), "demo", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            ready = next(line for line in demo.stdout if line.startswith("Ready"))
            shoot(re.search(r"http://\S+", ready)[0], files)
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
