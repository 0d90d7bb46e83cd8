"""Spreading work over the processor's cores."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def process_pool(processes: int) -> Iterator[Executor]:
    """Leaving it, as by Ctrl-C, stops the work that is under way."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    quiet = signal.SIGINT, signal.SIG_IGN  # Ctrl-C is for this process, which stops the others
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, context, signal.signal, quiet) as pool:
        try:
            yield pool
        finally:
            for process in multiprocessing.active_children():
                process.terminate()
