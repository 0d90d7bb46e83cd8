"""Uploads go to disk, then to a niced process, so that they never hold up live streams."""

import asyncio
import multiprocessing
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, TypeVar

from starlette.requests import Request

from kinact_core.errors import TooLarge, Unavailable
from kinact_models.store import Model
from kinact_server import worker

T = TypeVar("T")
MAX_UPLOAD_BYTES = 1 << 30


class Workers:
    def __init__(self) -> None:
        self._pool = self._new_pool()

    async def start(self, model: Model) -> None:
        await self._submit(worker.warm_up, model)

    def stop(self) -> None:
        for process in multiprocessing.active_children():
            process.terminate()
        self._pool.shutdown(cancel_futures=True)

    async def run(self, request: Request, job: worker.Job, model: Model, **options: Any) -> bytes:
        """The JSON that `job` makes of the recording in the request's body."""
        kind = request.headers.get("content-type", "")
        with tempfile.TemporaryDirectory(prefix="kinact-") as folder:
            path = Path(folder, "body")
            await _spool(request, path)
            # The weights travel only to a process that does not have them yet.
            reply = await self._submit(worker.run, job, model.key, None, path, kind, options)
            return reply or await self._submit(
                worker.run, job, model.key, model, path, kind, options
            )

    async def _submit(self, function: Callable[..., T], *arguments: Any) -> T:
        pool = self._pool
        try:
            # Submitting may start a process, which takes a while.
            work = await asyncio.to_thread(pool.submit, function, *arguments)
            return await asyncio.wrap_future(work)
        except BrokenProcessPool:
            if pool is self._pool:
                self._pool = self._new_pool()
            raise Unavailable("the process that reads uploads died; try again") from None

    def _new_pool(self) -> ProcessPoolExecutor:
        # Processes start as they are needed. Two at least, so that a clip can pass a long upload.
        return ProcessPoolExecutor(
            max_workers=min(max(os.cpu_count() or 1, 2), 8),
            mp_context=multiprocessing.get_context("spawn"),
            initializer=worker.prepare,
        )


async def _spool(request: Request, path: Path) -> None:
    size = int(request.headers.get("content-length", 0))
    with path.open("wb") as file:
        chunks = request.stream()
        while size <= MAX_UPLOAD_BYTES and (chunk := await anext(chunks, None)) is not None:
            file.write(chunk)
            size = max(size, file.tell())
    if size > MAX_UPLOAD_BYTES:
        raise TooLarge(f"the upload is over the limit of {MAX_UPLOAD_BYTES} bytes")
