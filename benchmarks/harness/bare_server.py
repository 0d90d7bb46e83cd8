"""The least that a server can do on the same uvicorn: it answers every third message."""

import itertools
import socket

import uvicorn

ANSWER = {"type": "websocket.send", "text": '{"type":"prediction"}'}


async def application(scope, receive, send):
    await receive()
    await send({"type": "websocket.accept"})
    await send({"type": "websocket.send", "text": '{"type":"hello"}'})
    for number in itertools.count():
        message = await receive()
        if message.get("text", '{"type":"end"}') == '{"type":"end"}':
            await send({"type": "websocket.close"})
            return
        if number % 3 == 0:
            await send(ANSWER)


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    print(f"Ready at http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    options = {"ws": "websockets-sansio", "ws_per_message_deflate": False, "log_config": None}
    uvicorn.Server(uvicorn.Config(application, lifespan="off", **options)).run([listener])
