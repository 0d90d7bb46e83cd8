"""Spread files over the processor's cores, where that pays."""

import os
import signal
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_MAX_PROCESSES = 8
_BYTES_PER_PROCESS = 20_000_000  # less is done before another process would have started


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def results_in_order(job: Callable[[Path], T], files: list[Path]) -> Iterator[Callable[[], T]]:
    """For each file, a function that returns the job's result or raises its error."""
    size = sum(file.stat().st_size for file in files if file.is_file())
    processes = min(len(files), usable_cores(), size // _BYTES_PER_PROCESS, _MAX_PROCESSES)
    if processes < 2:
        yield from (partial(job, file) for file in files)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    quiet = signal.SIGINT, signal.SIG_IGN  # Ctrl-C is for this process, which stops the others
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, context, signal.signal, quiet) as pool:
        try:
            yield from [pool.submit(job, file).result for file in files]
        finally:
            for process in multiprocessing.active_children():
                process.terminate()
