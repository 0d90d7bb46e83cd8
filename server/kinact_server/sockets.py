"""The WebSocket routes: one for a stream's sender, one for its watchers."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path, Query, WebSocket, WebSocketDisconnect

from kinact_core.errors import BadMessage, BadRequest, KinactError, Unavailable
from kinact_core.frames import parse_frame, parse_json
from kinact_core.messages import encode, error_message
from kinact_models.recogniser import Recogniser
from kinact_server.batcher import Batcher
from kinact_server.hub import Hub, Run
from kinact_server.service import TheService
from kinact_server.watchers import CHOICES, Watcher

DO_NOT_RETRY, SERVER_FAULT, TRY_AGAIN = 1008, 1011, 1013
# In place of a ping timeout, which would close a fast sender whose pongs wait behind its frames.
IDLE_SECONDS = 60.0
_GOODBYE_SECONDS = 2.0

router = APIRouter()
logger = logging.getLogger("kinact")
StreamName = Annotated[str, Path(max_length=128)]


@router.websocket("/v1/streams/{name}")
async def send(
    socket: WebSocket,
    service: TheService,
    name: StreamName,
    model: str | None = None,
    min_confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
    key: str | None = None,
) -> None:
    service.check_ready()
    batcher = service.batchers[service.catalogue.get(model).name]
    await socket.accept()
    deadline = asyncio.timeout(IDLE_SECONDS)
    run = Run(name, key, Recogniser(batcher.engine, min_confidence), deadline)
    last_words: list[str] = []
    try:
        async with deadline, service.hub.sending(run, last_words):
            await socket.send_text(encode(run.hello()))
            await _serve_sender(socket, run, service.hub, batcher)
        await _close(socket, last_words)
    except WebSocketDisconnect:
        pass
    except TimeoutError:
        if run.replaced:
            await refuse(socket, "replaced", "a newer connection has this key", DO_NOT_RETRY)
        else:
            cause = f"no message was sent, or no reply was read, for {IDLE_SECONDS:g} s"
            await refuse(socket, "idle", cause, TRY_AGAIN, last_words)
    except KinactError:
        raise
    except Exception:
        logger.exception("stream %r failed", name)
        await refuse(socket, "internal", "the stream failed; see the server's log", SERVER_FAULT)


async def _serve_sender(socket: WebSocket, run: Run, hub: Hub, batcher: Batcher) -> None:
    """Answer each message before reading the next, so that a fast sender is held back."""
    recogniser, clock, renewed = run.recogniser, asyncio.get_running_loop().time, 0.0
    while True:
        received = await socket.receive()
        if received["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        arrival = time.perf_counter()
        if arrival - renewed > IDLE_SECONDS / 60 and not run.replaced:
            run.deadline.reschedule(clock() + IDLE_SECONDS)
            renewed = arrival
        try:
            value = parse_json(received.get("text") or received.get("bytes") or "")
            match value.get("type", "frame"):
                case "frame":
                    messages, steps = recogniser.begin(parse_frame(value))
                    run.arrivals.append(arrival)
                    hub.publish_frame(run, value)
                case "reset":
                    hub.reset(run)
                    messages, steps = [], []
                case "end":
                    return
                case other:
                    raise BadMessage(f"type: expected reset, end or none, got {str(other)[:40]!r}")
        except BadMessage as error:
            messages, steps = [error_message(error.code, str(error))], []
        texts = hub.publish(run, messages)
        for step in steps:
            results = await batcher.step(recogniser.requests(step))
            texts += hub.publish(run, recogniser.conclude(step, results))
        for text in texts:
            await socket.send_text(text)
        if steps:
            run.latencies.append(time.perf_counter() - arrival)
        await asyncio.sleep(0)  # `receive` does not yield while messages are queued


@router.websocket("/v1/streams/{name}/watch")
async def watch(
    socket: WebSocket, service: TheService, name: StreamName, types: str = "event,prediction"
) -> None:
    wanted = {kind.strip() for kind in types.split(",")} - {""}
    if unknown := wanted - set(CHOICES):
        raise BadRequest(f"types: expected some of {', '.join(CHOICES)}, got {min(unknown)!r}")
    watcher = Watcher(wanted)
    with service.hub.watching(name, watcher):
        await socket.accept()
        jobs = _forward(socket, watcher), _until_closed(socket), watcher.overflowed.wait()
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
    if watcher.overflowed.is_set():
        await refuse(socket, "too_slow", "events came faster than they were read", TRY_AGAIN)


async def _forward(socket: WebSocket, watcher: Watcher) -> None:
    with suppress(WebSocketDisconnect):
        while True:
            await socket.send_text(await watcher.next())


async def _until_closed(socket: WebSocket) -> None:
    while True:
        if (await socket.receive())["type"] == "websocket.disconnect":
            return
        await asyncio.sleep(0)


async def refuse_for(socket: WebSocket, error: KinactError) -> None:
    retry = isinstance(error, Unavailable)
    await refuse(socket, error.code, str(error), TRY_AGAIN if retry else DO_NOT_RETRY)


async def refuse(
    socket: WebSocket, code: str, message: str, close: int, before: list[str] | None = None
) -> None:
    """Accept first: closing before the accept would lose the reason."""
    if socket.application_state.name == "CONNECTING":
        await socket.accept()
    await _close(socket, [*(before or []), encode(error_message(code, message, fatal=True))], close)


async def _close(socket: WebSocket, texts: list[str], code: int = 1000) -> None:
    with suppress(WebSocketDisconnect, TimeoutError):
        async with asyncio.timeout(_GOODBYE_SECONDS if code != 1000 else IDLE_SECONDS):
            for text in texts:
                await socket.send_text(text)
            await socket.close(code)
