import asyncio
import dataclasses
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.recognition.recogniser import Recogniser
from kinact_models.store.model_file import save_model
from kinact_server.streams.batcher import Batcher
from support import (
    COUNTS,
    Server,
    close_code,
    line,
    of_type,
    recognise,
    refusal,
    send,
    until,
)

# The command, with an engine that fails for one model once the server is warm.
BREAKING = """
import sys
from kinact_cli.main import main
from kinact_models.backends.cpu.engine import CpuEngine
step, calls = CpuEngine._run, iter(range(20))
def failing(self, x, rows):
    if self.model.name == "everyday" and next(calls, None) is None:
        raise MemoryError("out of memory")
    return step(self, x, rows)
CpuEngine._run = failing
main()
"""


def test_a_failed_step_fails_its_streams_loudly_and_no_others(frames, engine, tmp_path):
    wild = {key: 1e30 * value for key, value in engine.model.weights.items()}
    save_model(dataclasses.replace(engine.model, weights=wild), tmp_path / "wild.safetensors")
    program = sys.executable, "-c", BREAKING
    with (
        (tmp_path / "log").open("w") as log,
        Server("--models", tmp_path, program=program, stderr=log) as server,
        server.connect("doomed?model=everyday") as socket,
    ):
        for frame in frames[:90]:
            socket.send(line(frame))
        *_, summary, error = until(socket, "error")
        assert (summary["type"], error["code"], close_code(socket)) == ("summary", "internal", 1011)
        assert server.stream("fine", frames)[-1]["counts"] == COUNTS
        assert "not finite" in refusal(server, "x?model=wild")["message"]
    assert "MemoryError: out of memory" in (tmp_path / "log").read_text()


# The command, with an engine that is as slow to answer as the file `busy` says, as a GPU may be.
IN_BACKGROUND = """
import os, threading, time
from kinact_cli.main import main
from kinact_models.backends.cpu.engine import CpuEngine
def wait(self):
    while os.path.exists("busy") and threading.current_thread() is not threading.main_thread():
        time.sleep(0.01)
CpuEngine.works_in_background, CpuEngine.wait = True, wait
main()
"""


def test_a_step_on_a_gpu_does_not_hold_the_server_up_and_outlasts_its_link(
    frames, engine, tmp_path
):
    with Server(program=(sys.executable, "-c", IN_BACKGROUND), cwd=tmp_path) as server:
        (tmp_path / "busy").touch()
        with server.connect("slow?key=k&resume=1") as first, server.connect("gone") as other:
            first.send(line(frames[0]))
            other.send(line(frames[0]))
            server.wait_until("slow", frames=1)
            server.wait_until("gone", frames=1)
            with server.connect("slow?key=k&resume=1") as second:
                assert until(first, "error")[-1]["code"] == "replaced"
                (tmp_path / "busy").unlink()
                send(second, frames[1:])
                second.send('{"type": "end"}')
                messages = until(second, "summary")
    assert of_type(messages, "prediction") == of_type(recognise(engine, frames), "prediction")


def test_a_step_on_a_gpu_does_not_wait_for_the_threads_that_uploads_hold(frames, engine):
    in_background = CpuEngine(engine.model)
    in_background.works_in_background = True
    recogniser = Recogniser(in_background)
    recogniser.accept(frames[0])

    async def scenario():
        loop, upload_done = asyncio.get_running_loop(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        loop.run_in_executor(None, upload_done.wait)
        try:
            await asyncio.wait_for(Batcher(in_background).step(recogniser, may_wait=False), 20)
        finally:
            upload_done.set()

    asyncio.run(scenario())
    assert of_type(recogniser.take_messages(), "prediction")
