"""A WebSocket client that costs a few microseconds a message, so that it can load a fast server."""

import asyncio
import os
import struct
import time
from base64 import b64encode
from collections.abc import Callable
from urllib.parse import urlsplit

from websockets.frames import Frame, Opcode

_TWO_BYTE_LENGTH = 126


def masked(text: bytes, opcode: Opcode = Opcode.TEXT) -> bytes:
    """Ready to be written, by any number of sockets."""
    return Frame(opcode, text).serialize(mask=True)


class RawSocket(asyncio.Protocol):
    """`on_message` gets each message, which must be under 64 KiB, and when it came."""

    def __init__(self, on_message: Callable[[bytes, float], object]) -> None:
        self.closed = asyncio.get_running_loop().create_future()
        self._on_message = on_message
        self._unread = b""
        self._is_upgraded = False

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.write, self.close = transport.write, transport.close

    def connection_lost(self, error: Exception | None) -> None:
        if not self.closed.done():
            self.closed.set_result(None)

    def data_received(self, data: bytes) -> None:
        now, data = time.perf_counter(), self._unread + data
        if not self._is_upgraded:
            _, self._is_upgraded, rest = data.partition(b"\r\n\r\n")
            data = rest if self._is_upgraded else data
        while self._is_upgraded and len(data) >= 2:
            start, length = 2, data[1]
            if length == _TWO_BYTE_LENGTH and len(data) >= 4:
                start, (length,) = 4, struct.unpack_from("!H", data, 2)
            if len(data) < start + length:
                break
            opcode, payload, data = (
                data[0] & 15,
                data[start : start + length],
                data[start + length :],
            )
            if opcode == Opcode.TEXT:
                self._on_message(payload, now)
            elif opcode == Opcode.PING:
                self.write(masked(payload, Opcode.PONG))
            elif opcode == Opcode.CLOSE:
                self.write(masked(payload, Opcode.CLOSE))
                self.close()
        self._unread = data


async def open_raw(url: str, on_message: Callable[[bytes, float], object]) -> RawSocket:
    parts = urlsplit(url)
    _, socket = await asyncio.get_running_loop().create_connection(
        lambda: RawSocket(on_message), parts.hostname, parts.port
    )
    head = (
        f"GET {parts.path}?{parts.query} HTTP/1.1\r\nHost: {parts.netloc}\r\n"
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        f"Sec-WebSocket-Key: {b64encode(os.urandom(16)).decode()}\r\n\r\n"
    )
    socket.write(head.encode())
    return socket
