"""The WebSocket of a stream's sender. Every live frame passes through here."""

import asyncio
import logging
import time
from collections import deque
from typing import NamedTuple

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from kinact_core.protocol.carry import Carry, parse_carry
from kinact_core.protocol.errors import BadMessage, BadRequest, StreamInUse, TooLarge, Unavailable
from kinact_core.protocol.frames import Frame, decode_usual_frame, parse_frame, parse_json
from kinact_core.protocol.messages import LOST, encode, error_message
from kinact_models.recognition.label_filter import LabelFilter
from kinact_server.api.connections import LIVENESS_CHECK, WAKE
from kinact_server.api.errors import close_socket
from kinact_server.api.routes.shared import (
    CurrentService,
    Cursor,
    Labels,
    MinConfidence,
    StreamName,
)
from kinact_server.runtime import metrics
from kinact_server.runtime.load import SenderThrottle
from kinact_server.streams.batcher import Batcher
from kinact_server.streams.endings import DO_NOT_RETRY, RESTARTING, SERVER_FAULT, Ending
from kinact_server.streams.history import History
from kinact_server.streams.hub import REPLACED, SILENT, Hub
from kinact_server.streams.link import Link
from kinact_server.streams.recent import Place
from kinact_server.streams.run import Run

# For the throttle, a message that is no frame stands for this much of the stream's time.
_NON_FRAME_SECONDS = 0.1
# Rough costs, for the load. One body in a frame is the unit.
_MESSAGE_WORK = 1
_STEP_WORK = 1
_STEP_WORK_PER_BODY = 2

_FAULTS_OF_A_LINK = (LOST, REPLACED.error_code, SILENT.error_code)
_RUN_IS_OVER = Ending(
    Unavailable.code, "the run has ended; connect again for a new one", RESTARTING
)

router = APIRouter()
logger = logging.getLogger("kinact")


class _Request(NamedTuple):
    stream: str
    key: str | None
    resume: bool
    place: Place
    min_confidence: float | None
    labels: list[str] | None
    carries: bool  # its first message is a `carry`


@router.websocket("/v1/streams/{name}")
async def send(
    socket: WebSocket,
    service: CurrentService,
    name: StreamName,
    model: str | None = None,
    min_confidence: MinConfidence = None,
    labels: Labels = None,
    key: str | None = None,
    resume: bool = False,
    run: str | None = None,
    after: Cursor = None,
    carry: bool = False,
) -> None:
    if resume and not key:
        raise BadRequest("resume: it needs a `key`, by which the server knows the sender again")
    own_run = service.hub.resumable_run(name, key) if resume else None
    with service.admission.admit_sender(name, resuming=own_run is not None) as throttle:
        request = _Request(
            stream=name,
            key=key,
            resume=resume,
            place=Place(run, after),
            min_confidence=min_confidence,
            labels=labels,
            carries=carry,
        )
        batcher = own_run.batcher if own_run else service.registry.batcher(model)
        LabelFilter(batcher.engine.model, labels)  # a wrong one is refused before the run begins
        extensions = socket.scope["extensions"]
        link = Link(
            service.limits.idle_seconds, is_alive=extensions[LIVENESS_CHECK], wake=extensions[WAKE]
        )
        connection = _SenderConnection(
            socket,
            request,
            hub=service.hub,
            batcher=batcher,
            throttle=throttle,
            link=link,
        )
        await connection.serve()


def _parse_other(text: str | bytes) -> Frame | str:
    """A frame in a rarer spelling, or else the message's type."""
    message = parse_json(text)
    kind = message.get("type", "frame")
    if kind not in ("frame", "reset", "end"):
        raise BadMessage(f"type: expected reset, end or none, got {str(kind)[:40]!r}")
    return parse_frame(message) if kind == "frame" else str(kind)


class _SenderConnection:
    _run: Run  # from `_take_run` on

    def __init__(
        self,
        socket: WebSocket,
        request: _Request,
        *,
        hub: Hub,
        batcher: Batcher,
        throttle: SenderThrottle,
        link: Link,
    ) -> None:
        self._socket = socket
        self._request = request
        self._hub = hub
        self._batcher = batcher
        self._throttle = throttle
        self._link = link

    async def serve(self) -> None:
        """From `hello` to the close. A sender whose run is cut short is told the reason."""
        try:
            ending = await self._serve_to_the_end()
        except StreamInUse:
            raise  # the run never began, so this is a refusal like any other
        except TimeoutError:
            ending = self._link.deadline.ending()
        except (WebSocketDisconnect, OSError):
            self._leave_run(LOST)
            return
        except TooLarge as error:
            ending = Ending(error.code, str(error), DO_NOT_RETRY)
        except asyncio.CancelledError:
            self._leave_run(Unavailable.code)
            raise
        except Exception:
            logger.exception("The stream %r failed.", self._request.stream)
            ending = Ending("internal", "the stream failed; see the server's log", SERVER_FAULT)
        if ending:
            self._leave_run(ending.error_code)
            await close_socket(self._socket, ending, unsent=self._link.outbox)

    async def _serve_to_the_end(self) -> Ending | None:
        async with self._link.deadline.timeout:
            await self._socket.accept()
            carry = await self._receive_carry() if self._request.carries else None
            waiting = None if self._ended_unseen() else await self._claim_name()
            if ended := self._ended_unseen():  # it may also have ended during that wait
                self._link.outbox = deque(self._replay(ended, resumed=True))
                if ended.summary and "cut_short" in ended.summary:
                    return _RUN_IS_OVER
            else:
                self._take_run(waiting, carry)
                await self._run_waiting_steps()  # of a frame that the last link left half done
                self._hub.publish(self._run, self._run.recogniser.take_messages())
                await self._send_outbox()
                await self._answer_messages()
                self._hub.finish(self._run)
        await self._send_outbox()  # the last events, and the summary
        await self._socket.close()
        return None

    async def _receive_carry(self) -> Carry | None:
        received = await self._socket.receive()
        if received["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        try:
            return parse_carry(parse_json(received.get("text") or received.get("bytes") or ""))
        except BadMessage as error:
            metrics.REFUSALS.labels(error.code).inc()
            self._link.outbox.append(encode(error_message(error.code, str(error))))
            return None

    def _ended_unseen(self) -> History | None:
        """The sender's own run, if that has ended and the sender never got its summary."""
        request = self._request
        if not request.resume or request.place.after == "summary":
            return None
        for history in self._hub.recent.of(request.stream):
            if history.run == request.place.run and history.has_key(request.key):
                return history
        return None

    async def _claim_name(self) -> Run | None:
        request = self._request
        return await self._hub.claim(request.stream, request.key, resume=request.resume)

    def _take_run(self, waiting: Run | None, carry: Carry | None) -> None:
        request = self._request
        self._run = waiting or Run(
            stream=request.stream,
            key=request.key,
            resumable=request.resume,
            batcher=self._batcher,
            min_confidence=request.min_confidence,
            labels=request.labels,
            carry=carry,
        )
        self._hub.attach(self._run, self._link)
        greeting = self._replay(self._run.history, resumed=waiting is not None)
        self._link.outbox.extendleft(reversed(greeting))

    def _replay(self, history: History, *, resumed: bool) -> list[str]:
        """`hello`, and then whatever the sender says that it has missed."""
        run, after, _ = self._request.place
        cursor = after if run == history.run and isinstance(after, int) else None
        return [text for _, text in history.replay(cursor, resumed=resumed)]

    def _leave_run(self, cause: str) -> None:
        """If it still has one. A resumable run outlasts whatever goes wrong with a link."""
        run = self._hub.runs.get(self._request.stream)
        if run is None or run.link is not self._link:
            return
        if run.resumable and cause in _FAULTS_OF_A_LINK:
            self._hub.wait_for_sender(run)
        else:
            self._hub.finish(run, cause)

    async def _answer_messages(self) -> None:
        """Until `end`. Each is answered before the next is read, which holds a fast sender back."""
        run, link = self._run, self._link
        recogniser = run.recogniser
        while True:
            received = await self._socket.receive()
            if received["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            if WAKE in received:
                await self._send_outbox()
                continue
            arrival = time.perf_counter()
            link.deadline.renew(arrival)

            text = received.get("text") or received.get("bytes") or ""
            stream_seconds = _NON_FRAME_SECONDS
            work = _MESSAGE_WORK
            try:
                match decode_usual_frame(text) or _parse_other(text):
                    case Frame() as frame:
                        stream_seconds = self._accept_frame(frame, text, arrival)
                        work += len(frame.bodies)
                    case "reset":
                        self._hub.reset_counts(run)
                    case "end":
                        return
            except BadMessage as error:
                metrics.REFUSALS.labels(error.code).inc()
                self._hub.publish(run, [error_message(error.code, str(error))])

            if recogniser.waiting_steps:
                work += await self._run_waiting_steps()

            if answers := recogniser.take_messages():
                self._hub.publish(run, answers)
                await self._send_outbox()
                run.latencies.append(time.perf_counter() - arrival)
            elif link.outbox:  # the error of a bad message, or the `hello` of a reset
                await self._send_outbox()
            self._throttle.count(arrival, stream_seconds, work)
            if self._throttle.is_hurried:  # receiving does not yield while messages are queued
                await self._throttle.give_way()

    async def _run_waiting_steps(self) -> int:
        """Returns the work that they were."""
        recogniser = self._run.recogniser
        work = 0
        while recogniser.waiting_steps:
            work += _STEP_WORK + _STEP_WORK_PER_BODY * len(recogniser.waiting_steps[0].poses)
            # A sender that is catching up, or is ahead of real time, has more to come at once.
            may_wait = len(recogniser.waiting_steps) == 1 and not self._throttle.is_hurried
            await self._run.batcher.step(recogniser, may_wait=may_wait)
        return work

    def _accept_frame(self, frame: Frame, text: str | bytes, arrival: float) -> float:
        """Returns the seconds by which the frame advances the stream."""
        seconds = self._run.meter.add(frame)
        self._run.recogniser.accept(frame)
        self._run.arrivals.append(arrival)
        metrics.FRAMES.total += 1
        self._hub.publish_frame(self._run, text)
        return seconds

    async def _send_outbox(self) -> None:
        """A message leaves the outbox only once it is sent, so an interruption loses none."""
        outbox = self._link.outbox
        while outbox:
            await self._socket.send_text(outbox[0])
            outbox.popleft()
