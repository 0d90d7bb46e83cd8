"""Progress and time left, on standard error: a bar in a terminal, and a few lines in a log."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
_LINE_SECONDS = 5


def progress(items: Iterable[T], what: str, total: int, done: int = 0) -> Iterator[T]:
    """A `total` of 0 is unknown, as for a video that a browser saved."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        bar.add_task(escape(what), total=total or None, completed=done)
        [task] = bar.tasks
        printed_at, printed_tenths = 0.0, 10 * done // max(total, 1)
        for item in items:
            yield item
            bar.advance(task.id)
            seconds, tenths = task.elapsed or 0, int(task.percentage // 10)
            due = tenths > printed_tenths and seconds > printed_at + _LINE_SECONDS
            if due and not console.is_terminal and task.time_remaining:
                printed_at, printed_tenths = seconds, tenths
                line = f"{what}: {task.percentage:.0f}%, {task.time_remaining} s left"
                print(line, file=sys.stderr)
