"""Trying the studio's model on a live stream, whichever model that stream's sender chose."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from urllib.parse import urlencode

from pydantic_core import from_json
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from kinact_core.people.clock import MAX_GAP_SECONDS
from kinact_core.protocol.frames import Frame, frame_message
from kinact_core.protocol.messages import Event, encode
from kinact_server.runtime.service import Service
from kinact_server.studio.data.models import MODEL_NAME
from kinact_server.studio.live.frames import frames_of_run

TRIAL_STREAM = "studio"
KEPT_SECONDS = 60
_MAX_KEPT_FRAMES = 120 * KEPT_SECONDS
_MAX_KEPT_EVENTS = 200
_RETRY_SECONDS = 0.3


class Trial:
    """Sends the source's frames to this server again, as the stream `studio` with the model `mine`.

    That is an ordinary stream, which the page and any program can watch. The last minute is kept
    for corrections.
    """

    def __init__(self, source: str, service: Service, url: str, token: str | None) -> None:
        self.source = source
        self.frames: deque[Frame] = deque(maxlen=_MAX_KEPT_FRAMES)
        self.events: deque[Event] = deque(maxlen=_MAX_KEPT_EVENTS)  # the ended ones
        self._service = service
        query = urlencode({"model": MODEL_NAME, "token": token or ""})
        self._address = f"ws{url.removeprefix('http')}/v1/streams/{TRIAL_STREAM}?{query}"
        self.task = asyncio.create_task(self._keep_sending())

    async def _keep_sending(self) -> None:
        """A new run begins with each run of the source, and with each new model."""
        while True:
            if self._model_key():
                with suppress(WebSocketException, OSError):
                    async with aclosing(frames_of_run(self._service.hub, self.source)) as frames:
                        await self._send_run(frames)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _send_run(self, frames: AsyncIterator[Frame]) -> None:
        frame = await anext(frames, None)
        if frame is None:
            return
        model_key = self._model_key()
        self._forget()
        async with connect(self._address, proxy=None, compression=None) as socket:
            listening = asyncio.create_task(self._listen(socket))
            try:
                while frame and self._model_key() == model_key:
                    self._keep(frame)
                    await socket.send(encode(frame_message(frame)))
                    frame = await anext(frames, None)
                await socket.send(encode({"type": "end"}))
                await listening
            finally:
                listening.cancel()

    async def _listen(self, socket: ClientConnection) -> None:
        with suppress(WebSocketException):
            async for text in socket:
                message = from_json(text)
                if message.get("phase") == "ended":
                    self.events.append(message)

    def _keep(self, frame: Frame) -> None:
        if self.frames and frame.t < self.frames[-1].t - MAX_GAP_SECONDS:  # the clock fell
            self._forget()
        if not self.frames or frame.t > self.frames[-1].t:
            self.frames.append(frame)
        while self.frames[0].t < frame.t - KEPT_SECONDS:
            self.frames.popleft()

    def _forget(self) -> None:
        self.frames.clear()
        self.events.clear()

    def _model_key(self) -> str | None:
        model = self._service.registry.catalogue.models.get(MODEL_NAME)
        return model.key if model else None
