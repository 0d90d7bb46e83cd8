"""Seconds for every command and endpoint, on two seconds and on an hour, of one body and of six."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

import kinact
from harness import machine
from harness.load import KINACT, exercising, running_server
from kinact_core.recordings.writing import write_frames

SIZES = {"2 s": (2, 1), "2 s × 6": (2, 6), "1 h": (3600, 1), "1 h × 6": (3600, 6)}


def run(*arguments: object) -> None:
    subprocess.run([KINACT, *map(str, arguments)], capture_output=True, check=True)


def seconds(job: Callable[[], object]) -> float:
    """A slow job runs once; a quick one is repeated for a second."""
    start = time.perf_counter()
    job()
    first = time.perf_counter() - start
    return first if first > 0.5 else machine.race({"": job}, rounds=3, seconds=0.3)[""]


def main() -> None:
    print(machine.describe())
    with (
        running_server() as (url, _),
        httpx.Client(base_url=url, timeout=None) as http,
        tempfile.TemporaryDirectory() as folder,
    ):
        files = [Path(folder, f"{at}", "take.jsonl") for at in range(len(SIZES))]
        for file, size in zip(files, SIZES.values(), strict=True):
            write_frames(file, exercising(*size))

        def post(route: str) -> Callable[[Path], object]:
            return lambda file: http.post(route, content=file.read_bytes()).raise_for_status()

        def convert(file: Path) -> None:
            run("convert", file, out := Path(folder, "out.jsonl"))
            out.unlink()

        jobs: dict[str, Callable[[Path], object]] = {
            "POST /v1/classify": post("/v1/classify"),
            "POST /v1/detect": post("/v1/detect"),
            "the same with both lists": post("/v1/detect?include=frames,predictions"),
            "kinact.detect": kinact.detect,
            "classify": lambda file: run("classify", file),
            "detect": lambda file: run("detect", file),
            "detect --server": lambda file: run("detect", file, "--server", url),
            "evaluate": lambda file: run("evaluate", file.parent),
            "replay --speed 0": lambda file: run("replay", file, "--speed", 0, "--server", url),
            "inspect": lambda file: run("inspect", file),
            "convert": convert,
        }
        print(f"{'seconds':<26}" + "".join(f"{size:>9}" for size in SIZES))
        for name, job in jobs.items():
            times = (seconds(lambda job=job, file=file: job(file)) for file in files)
            print(f"{name:<26}" + "".join(f"{each:9.3f}" for each in times), flush=True)

        write_frames(clip := Path(folder, "clip.jsonl"), exercising(3))
        for name, other in {
            "POST /v1/classify, 3 s": lambda: post("/v1/classify")(clip),
            "detect, two files of 1 h": lambda: run("detect", files[2], files[2]),
            "--help": lambda: run("--help"),
            "capture, to its first check": lambda: subprocess.run(
                [KINACT, "capture"], capture_output=True
            ),
            "doctor": lambda: run("doctor", "--server", url),
            **{
                f"GET {p}": lambda p=p: http.get(p).raise_for_status()
                for p in ("/", "/v1/models", "/v1/streams", "/readyz")
            },
        }.items():
            print(f"{name:<28}{seconds(other):7.4f}")


if __name__ == "__main__":
    main()
