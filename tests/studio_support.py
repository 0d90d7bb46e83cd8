"""What the studio's tests share: a real studio, and a folder of the simulated person's takes."""

import time

import httpx

from harness.studio import TOKEN
from kinact_core.recordings.writing import label_line, write_frames
from kinact_core.simulation.person import SimulatedPerson
from support import Server, line


class Studio(Server):
    def __init__(self, folder, *arguments, **options):
        super().__init__(
            folder, "--no-browser", "--token", TOKEN, *arguments, command="studio", **options
        )
        self.folder = folder
        self.http = httpx.Client(
            base_url=f"{self.url}/studio/api",
            headers={"Authorization": f"Bearer {TOKEN}"},
            trust_env=False,
            timeout=60,
        )

    def sender(self, stream="default"):
        return self.connect(f"{stream}?token={TOKEN}")

    def status(self):
        return self.http.get("status").json()

    def contents(self):
        return self.http.get("folder").json()

    def __exit__(self, *_):
        self.http.close()
        super().__exit__()


def write_take(path, script, seed=0, labelled=None):
    """Returns its true spans. `labelled` is a slice of those, to write as its labels."""
    person = SimulatedPerson(seed)
    write_frames(path, person.perform(script))
    if labelled:
        lines = map(label_line, [None, *person.spans[labelled]])
        path.with_suffix(".labels.csv").write_text("".join(lines))
    return person.spans


def play(sender, frames, speed=8):
    """Faster than life, but slowly enough that no watcher loses a frame."""
    for frame in frames:
        sender.send(line(frame))
        time.sleep(1 / 30 / speed)
