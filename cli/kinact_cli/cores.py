"""Spread files over the processor's cores, where that pays."""

import os
import signal
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_BYTES_PER_PROCESS = 20_000_000  # less is done before another process would have started


def results_in_order(job: Callable[[Path], T], files: list[Path]) -> Iterator[Callable[[], T]]:
    """For each file, a function that returns the job's result or raises its error."""
    size = sum(file.stat().st_size for file in files if file.is_file())
    processes = min(len(files), os.cpu_count() or 1, size // _BYTES_PER_PROCESS, 16)
    if processes < 2:
        yield from (partial(job, file) for file in files)
        return
    import multiprocessing

    # Ctrl-C is for this process alone, and leaving the block stops the others.
    quiet = signal.SIGINT, signal.SIG_IGN
    with multiprocessing.get_context("spawn").Pool(processes, signal.signal, quiet) as pool:
        results = [pool.apply_async(job, [file]) for file in files]
        yield from (result.get for result in results)
