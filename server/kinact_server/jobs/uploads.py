"""The server's side of an upload: store it, hand it to a worker, and send the reply."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from kinact_core.protocol.errors import Stalled, TooLarge, Unavailable
from kinact_models.store.model_file import Model
from kinact_server.jobs import worker
from kinact_server.jobs.folders import Cleaner, upload_folder
from kinact_server.jobs.pool import WorkerPool
from kinact_server.jobs.process import WorkerProcess
from kinact_server.jobs.replies import Job
from kinact_server.jobs.stored_upload import StoredUpload
from kinact_server.runtime import metrics
from kinact_server.runtime.settings import Limits

T = TypeVar("T")

_REPLY_CHUNK_BYTES = 256 * 1024


class Uploads:
    def __init__(self, limits: Limits) -> None:
        self.in_progress = 0
        self._limits = limits
        self._workers = WorkerPool()
        self._cleaner: Cleaner | None = None
        metrics.UPLOADS.set_function(lambda: self.in_progress)

    async def warm_up(self, model: Model) -> None:
        self._cleaner = Cleaner()
        async with self._workers.borrow() as process:
            await _load_engine(process, model)

    def stop(self) -> None:
        self._workers.stop()
        if self._cleaner:
            self._cleaner.stop()

    @asynccontextmanager
    async def new_folder(self) -> AsyncIterator[Path]:
        """A private folder for one upload and its reply. The upload is in progress meanwhile."""
        try:
            async with upload_folder() as folder:
                self.in_progress += 1
                try:
                    yield folder
                finally:
                    self.in_progress -= 1
        except OSError as error:
            raise Unavailable(f"the server cannot store the upload: {error.strerror}") from None

    async def answer(
        self,
        request: Request,
        folder: Path,
        job: Job,
        model: Model,
        *,
        layout: str | None,
        fps: float | None,
    ) -> Response:
        """The JSON that `job` makes of the recording in the request's body."""
        upload = StoredUpload(
            folder=folder,
            content_type=request.headers.get("content-type", ""),
            layout=layout,
            fps=fps,
            limits=self._limits,
        )
        await self.store_body(request, upload.body_path)
        await unless_client_leaves(request, self._run(job, upload, model))
        return StreamingResponse(
            _read_in_chunks(upload.reply_path),
            headers={"Content-Length": str(upload.reply_path.stat().st_size)},
            media_type="application/json",
        )

    async def in_worker(
        self, function: Callable[..., T], *arguments: Any, model: Model | None = None
    ) -> T:
        """Other work for the same processes. With `model`, the process has that engine."""
        async with self._workers.borrow() as process:
            if model:
                await _load_engine(process, model)
            return await process.call(function, *arguments)

    async def _run(self, job: Job, upload: StoredUpload, model: Model) -> None:
        async with self._workers.borrow() as process:
            await _load_engine(process, model)
            await process.call(worker.run, job, upload, model.key)

    async def store_body(self, request: Request, path: Path) -> None:
        declared_size = int(request.headers.get("content-length", 0))
        self._check_size(declared_size)
        chunks = request.stream()
        with path.open("wb") as file:
            while (chunk := await self._next_chunk(chunks)) is not None:
                file.write(chunk)
                self._check_size(file.tell())

    async def _next_chunk(self, chunks: AsyncIterator[bytes]) -> bytes | None:
        try:
            async with asyncio.timeout(self._limits.idle_seconds):
                return await anext(chunks, None)
        except TimeoutError:
            raise Stalled(f"the upload stood still for {self._limits.idle_seconds:g} s") from None

    def _check_size(self, size: int) -> None:
        if size > self._limits.upload_bytes:
            raise TooLarge(f"the upload is over the limit of {self._limits.upload_mb} MiB")


async def _load_engine(process: WorkerProcess, model: Model) -> None:
    """The weights are sent only to a worker that does not have them yet."""
    if not await process.call(worker.has_engine, model.key):
        await process.call(worker.load_engine, model)


async def unless_client_leaves(request: Request, work: Coroutine[Any, Any, None]) -> None:
    """Do the work, but cancel it if the client hangs up. The request's body has been read."""
    working = asyncio.create_task(work)
    leaving = asyncio.create_task(_until_disconnect(request))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        leaving.cancel()
        await asyncio.wait([working, leaving])
    if working.cancelled():
        raise ClientDisconnect
    working.result()


async def _until_disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _read_in_chunks(path: Path) -> AsyncIterator[bytes]:
    """The file is closed between chunks, so that Windows can delete it if the client hangs up."""
    for start in count(step=_REPLY_CHUNK_BYTES):
        with path.open("rb") as file:
            file.seek(start)
            chunk = file.read(_REPLY_CHUNK_BYTES)
        if not chunk:
            return
        yield chunk
        await asyncio.sleep(0)  # live streams run between the chunks
