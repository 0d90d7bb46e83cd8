"""How a long job lets its caller show progress, while it prints nothing itself."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")


class ShowProgress(Protocol):
    """Hands on `items`, and shows how many of the `total` have passed. `done` had before."""

    def __call__(self, items: Iterable[T], what: str, total: int, done: int = 0) -> Iterable[T]: ...


def no_progress(items: Iterable[T], what: str, total: int, done: int = 0) -> Iterable[T]:
    return items


# For reading a video, wherever that happens. The command sets it; a program's reading is silent.
video_progress: ContextVar[ShowProgress] = ContextVar("video_progress", default=no_progress)
