"""How an error leaves the server: as a REST reply, or as a WebSocket's last message."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from kinact_core.protocol.errors import BadRequest, KinactError, Unavailable
from kinact_core.protocol.messages import encode, error_message
from kinact_server.runtime import metrics
from kinact_server.runtime.cluster import TryAnotherReplica
from kinact_server.streams.endings import DO_NOT_RETRY, TRY_AGAIN, Ending

_CLOSE_TIMEOUT_SECONDS = 2.0
_HEADERS_BY_STATUS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "2"},
}


def add_error_handlers(app: FastAPI) -> None:
    handlers: dict[type[Exception], Any] = {
        KinactError: _on_kinact_error,
        RequestValidationError: _on_bad_parameter,
        WebSocketRequestValidationError: _on_bad_parameter,
        HTTPException: _on_http_error,
        ClientDisconnect: _on_client_gone,
        Exception: _on_server_fault,
    }
    for error_type, handler in handlers.items():
        app.add_exception_handler(error_type, handler)


async def refuse(error: KinactError, scope: Scope, receive: Receive, send: Send) -> None:
    """For middleware, whose errors the handlers do not see."""
    if scope["type"] == "websocket":
        await _refuse_socket(WebSocket(scope, receive, send), error)
    else:
        response = _error_response(error)
        await response(scope, receive, send)


async def close_socket(socket: WebSocket, ending: Ending, unsent: Iterable[str] = ()) -> None:
    """Send the unsent messages, then a fatal `error`, and close."""
    metrics.REFUSALS.labels(ending.error_code).inc()
    fatal_error = error_message(ending.error_code, ending.message, fatal=True)
    with suppress(WebSocketDisconnect, TimeoutError, OSError):
        if socket.application_state is WebSocketState.CONNECTING:
            await socket.accept()  # a refused handshake could not carry the reason
        async with asyncio.timeout(_CLOSE_TIMEOUT_SECONDS):
            for text in [*unsent, encode(fatal_error)]:
                await socket.send_text(text)
            await socket.close(ending.close_code)


async def _refuse_socket(socket: WebSocket, error: KinactError) -> None:
    close_code = TRY_AGAIN if isinstance(error, Unavailable) else DO_NOT_RETRY
    await close_socket(socket, Ending(error.code, str(error), close_code))


def _error_response(error: KinactError) -> Response:
    metrics.REFUSALS.labels(error.code).inc()
    problem: dict[str, Any] = {"code": error.code, "message": str(error)}
    if error.layouts:
        problem["layouts"] = error.layouts
    return JSONResponse(problem, error.status, headers=_HEADERS_BY_STATUS.get(error.status))


async def _on_kinact_error(connection: HTTPConnection, error: KinactError) -> Response | None:
    if isinstance(connection, WebSocket) and not isinstance(error, TryAnotherReplica):
        await _refuse_socket(connection, error)
        return None
    return _error_response(error)


async def _on_bad_parameter(
    connection: HTTPConnection, error: RequestValidationError
) -> Response | None:
    first_fault = error.errors()[0]
    parameter = first_fault["loc"][-1]
    return await _on_kinact_error(connection, BadRequest(f"{parameter}: {first_fault['msg']}"))


async def _on_http_error(connection: HTTPConnection, error: HTTPException) -> Response:
    """Gives Starlette's own errors our form: a 404 gets the code `not_found`."""
    code = HTTPStatus(error.status_code).name.lower()
    problem = {"code": code, "message": f"{error.detail}: {connection.scope['path']}"}
    return JSONResponse(problem, error.status_code, headers=error.headers)


async def _on_client_gone(connection: HTTPConnection, error: ClientDisconnect) -> Response:
    """Nobody reads this reply. It keeps a traceback out of the log."""
    return Response(status_code=400)


async def _on_server_fault(connection: HTTPConnection, error: Exception) -> Response:
    """Starlette raises the error again afterwards, and uvicorn logs it."""
    problem = {"code": "internal", "message": "it failed; see the server's log"}
    return JSONResponse(problem, status_code=500)
