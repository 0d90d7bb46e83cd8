"""Spread files over the processor's cores, where that pays."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_MAX_PROCESSES = 8
_BYTES_PER_PROCESS = 20_000_000  # less is done before another process would have started


def results_in_order(job: Callable[[Path], T], files: list[Path]) -> Iterator[Callable[[], T]]:
    """For each file, a function that returns the job's result or raises its error."""
    from kinact_core.parallel import ProcessPool, usable_cores
    from kinact_core.recordings.folders import is_named_as_video

    size = sum(file.stat().st_size for file in files if file.is_file())
    if any(is_named_as_video(file) for file in files):  # only this process shows their progress
        size = 0
    processes = min(len(files), usable_cores(), size // _BYTES_PER_PROCESS, _MAX_PROCESSES)
    if processes < 2:
        yield from (partial(job, file) for file in files)
        return
    with ProcessPool(processes) as pool:
        yield from [pool.submit(job, file).result for file in files]
