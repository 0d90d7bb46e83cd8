"""uvicorn's two protocols, with the bounds that it lacks: on time, on buffers and on parsing."""

import asyncio
import time
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from kinact_server.runtime import metrics
from kinact_server.runtime.settings import MEBIBYTE

_MAX_HEAD_BYTES = 64 * 1024  # a request's head is its first line and its headers
_MAX_HEAD_SECONDS = 10.0
_MAX_UNSENT_BYTES = 4 * MEBIBYTE  # uvicorn answers pings, even if nobody reads the answers
_MAX_FRAGMENTS = 4096  # of one WebSocket message
_PARSE_CHUNK_BYTES = 2048  # which holds a frame of one body
_MAX_PARSE_SECONDS = 0.001  # at a time
_PARSE_PAUSE_SECONDS = 0.01
# A link is dead if it has been silent for this long, and a ping has had its time to come back.
_DEAD_AFTER_SECONDS = 3.0
_PING_ANSWER_SECONDS = 1.5
_PING_POLL_SECONDS = 0.02

# The names of two functions among a WebSocket's ASGI extensions.
LIVENESS_CHECK = "kinact.is_alive"
WAKE = "kinact.wake"


class _WriteTimeout(asyncio.Protocol):
    """Aborts the connection of a peer that does not read. A close would wait for it for ever."""

    idle_seconds: float
    transport: asyncio.Transport
    _write_timer: asyncio.TimerHandle | None = None

    def pause_writing(self) -> None:
        super().pause_writing()
        self._write_timer = self._abort_after(self.idle_seconds)

    def resume_writing(self) -> None:
        super().resume_writing()
        _cancel(self._write_timer)

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._write_timer)
        super().connection_lost(exc)

    def _abort_after(self, seconds: float) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(seconds, self._abort, "idle")

    def _abort(self, error_code: str) -> None:
        metrics.REFUSALS.labels(error_code).inc()
        self.transport.abort()


class BoundedHttp(_WriteTimeout, HttpToolsProtocol):
    """A request's head must come soon, and be short."""

    _head_timer: asyncio.TimerHandle | None = None
    _reading_head = True
    _head_bytes = 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._start_head_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._head_timer)
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if self._reading_head:
            self._head_bytes += len(data)
        super().data_received(bytes(data))  # if the head ends in here, the count goes back to 0
        if self._head_bytes > _MAX_HEAD_BYTES and not self.transport.is_closing():
            metrics.REFUSALS.labels("too_large").inc()
            self.send_400_response(
                f"The request's head is over the limit of {_MAX_HEAD_BYTES} bytes."
            )

    def on_headers_complete(self) -> None:
        _cancel(self._head_timer)
        self._reading_head = False
        self._head_bytes = 0
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._reading_head = True
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline and not self.transport.is_closing():
            self._start_head_timer()
        super().on_response_complete()

    def _start_head_timer(self) -> None:
        _cancel(self._head_timer)
        self._head_timer = self._abort_after(min(_MAX_HEAD_SECONDS, self.idle_seconds))


class BoundedWebSocket(_WriteTimeout, WebSocketsSansIOProtocol):
    """Parses only as far as the next message, and so only as fast as the route takes messages.

    uvicorn parses all that it reads. One read can hold 40,000 tiny WebSocket frames, which would
    hold up every stream for a fifth of a second.
    """

    _last_resume_time = 0.0  # shared by all sockets: see `_pause_parsing`

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._unparsed = bytearray()
        self._parsing_paused = False

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.perf_counter()
        self._unparsed += data
        self._parse()

    def send_receive_event_to_app(self) -> None:
        """uvicorn would stop reading at each message, which costs system calls.

        It is told that it has stopped already, since `_parse` does so whenever that is needed.
        """
        self.read_paused = True
        super().send_receive_event_to_app()
        self.read_paused = False

    def handle_connect(self, event: Any) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            extensions: Any = self.scope["extensions"]
            extensions[LIVENESS_CHECK] = self._is_alive
            extensions[WAKE] = self._wake

    def _wake(self) -> None:
        """End the route's wait for a message, with one that has the key `WAKE` and no text."""
        if self.queue.empty():
            wake_up: Any = {"type": "websocket.receive", WAKE: True}
            self.queue.put_nowait(wake_up)

    async def _is_alive(self) -> bool:
        """Whether the peer still sends anything, or answers a ping. ASGI has no way to ask."""
        asked_at = time.perf_counter()
        if not (self.close_sent or self.transport.is_closing()):
            self.conn.send_ping(b"")
            self.transport.write(b"".join(self.conn.data_to_send()))
        dead_at = max(self._heard_at + _DEAD_AFTER_SECONDS, asked_at + _PING_ANSWER_SECONDS)
        while not self.transport.is_closing():
            if self._heard_at > asked_at:
                return True
            if time.perf_counter() > dead_at:
                return bool(self._unparsed)  # we are the ones who are not reading
            await asyncio.sleep(_PING_POLL_SECONDS)
        return False

    async def receive(self) -> Any:
        message = await super().receive()
        if self._unparsed:
            self._parse()
        return message

    async def send(self, message: Any) -> None:
        await super().send(message)
        if self.close_sent:  # the peer's answer to our close comes after all that is unparsed
            self._parse()

    def _parse(self) -> None:
        transport = self.transport
        deadline = time.perf_counter() + _MAX_PARSE_SECONDS
        while self._unparsed and (self.queue.empty() or self.close_sent):
            if self._parsing_paused or transport.is_closing():
                break
            if time.perf_counter() > deadline:
                self._pause_parsing()
                break
            chunk = bytes(self._unparsed[:_PARSE_CHUNK_BYTES])
            del self._unparsed[:_PARSE_CHUNK_BYTES]
            super().data_received(chunk)
            too_many_fragments = len(self.frames) > _MAX_FRAGMENTS
            if too_many_fragments or transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
                self._abort("too_large")

        if transport.is_closing():
            return
        if self._unparsed:
            transport.pause_reading()
        else:
            transport.resume_reading()

    def _pause_parsing(self) -> None:
        """For a socket whose data makes no message, such as a flood of pings.

        All such sockets take turns, one every 10 ms. Each turn lasts 1 ms, so together they get
        a tenth of the core, however many there are.
        """
        latest = max(BoundedWebSocket._last_resume_time, self.loop.time())
        BoundedWebSocket._last_resume_time = latest + _PARSE_PAUSE_SECONDS
        self.loop.call_at(BoundedWebSocket._last_resume_time, self._resume_parsing)
        self._parsing_paused = True

    def _resume_parsing(self) -> None:
        self._parsing_paused = False
        self._parse()


def protocol_classes(seconds: float) -> tuple[type[BoundedHttp], type[BoundedWebSocket]]:
    """With `seconds` as their idle time. uvicorn makes the instances, so the classes carry it."""

    class Http(BoundedHttp):
        idle_seconds = seconds

    class WebSocket(BoundedWebSocket):
        idle_seconds = seconds

    return Http, WebSocket


def _cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
