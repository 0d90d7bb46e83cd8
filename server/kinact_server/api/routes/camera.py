"""The WebSocket that turns a page's pictures into frames, which the page then sends as a stream."""

import asyncio
import time
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from kinact_core.protocol.errors import BadMessage, Forbidden, Stalled
from kinact_core.protocol.messages import encode, error_message
from kinact_server.api.access import why_no_camera
from kinact_server.api.routes.shared import CurrentService
from kinact_server.jobs.cameras import MAX_PICTURE_BYTES, Camera

_MAX_PICTURES_PER_SECOND = 40  # above a webcam's 30, so that its uneven pace is not held up

router = APIRouter()


@router.websocket("/v1/camera")
async def estimate_poses(socket: WebSocket, service: CurrentService) -> None:
    if reason := why_no_camera(socket, service.camera_access):
        raise Forbidden(reason)
    service.admission.check_ready()
    await socket.accept()
    async with service.cameras.start() as camera:
        with suppress(WebSocketDisconnect):
            await socket.send_text(encode({"type": "hello", "max_bytes": MAX_PICTURE_BYTES}))
            await _answer_pictures(socket, camera, service.limits.idle_seconds)


async def _answer_pictures(socket: WebSocket, camera: Camera, idle_seconds: float) -> None:
    """Each is answered before the next is read, which holds a fast sender back."""
    while True:
        try:
            async with asyncio.timeout(idle_seconds):
                received = await socket.receive()
                if received["type"] == "websocket.disconnect":
                    return
                next_due = time.monotonic() + 1 / _MAX_PICTURES_PER_SECOND
                await socket.send_text(await _answer(camera, received.get("bytes") or b""))
        except TimeoutError:
            raise Stalled(f"no picture came for {idle_seconds:g} s") from None
        await asyncio.sleep(next_due - time.monotonic())


async def _answer(camera: Camera, message: bytes) -> str:
    try:
        return await camera.answer(message)
    except BadMessage as error:
        return encode(error_message(error.code, str(error)))
