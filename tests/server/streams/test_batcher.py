import dataclasses
import sys

from kinact_models.store.model_file import save_model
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
