"""Training and comparing, in a child process. The server never imports that code."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, Literal

from kinact_core.protocol.errors import KinactError

_WINDOWS_BELOW_NORMAL_PRIORITY = 0x4000  # elsewhere, the child lowers its own


class Job:
    """It starts when it is made. `finish` gets the child's result, and returns that of the job."""

    def __init__(
        self,
        kind: Literal["train", "compare"],
        arguments: dict[str, Any],
        finish: Callable[[Any], Any],
    ) -> None:
        self.status: dict[str, Any] = {
            "kind": kind,
            "started_at": time.time(),
            "state": "running",  # then "done", "failed" or "cancelled"
            "step": "Starting",
            "done": 0,
            "total": 0,
        }
        command = [sys.executable, "-P", "-m", "kinact_training.job", kind, json.dumps(arguments)]
        self.task = asyncio.create_task(self._run(command, finish))

    async def _run(self, command: list[str], finish: Callable[[Any], Any]) -> None:
        try:
            with _start(command) as process:
                try:
                    result = await asyncio.to_thread(self._follow, process)
                finally:
                    process.kill()  # its checkpoint and its model are written whole or not at all
            self.status |= {"result": await asyncio.to_thread(finish, result), "state": "done"}
        except (KinactError, OSError) as error:
            self.status |= {"state": "failed", "error": str(error)}
        except asyncio.CancelledError:
            self.status |= {"state": "cancelled"}
            raise

    def _follow(self, process: "subprocess.Popen[bytes]") -> Any:
        assert process.stdout
        last_words = ""
        for line in process.stdout:
            if not line.startswith(b'{"'):  # a library's warning, or a traceback
                last_words = line.decode(errors="replace").strip() or last_words
                continue
            message = json.loads(line)
            if "result" in message:
                return message["result"]
            if "error" in message:
                raise KinactError(message["error"])
            self.status.update(message)
        raise KinactError(f"its process ended with the code {process.wait()}. {last_words}")


def _start(command: list[str]) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        creationflags=_WINDOWS_BELOW_NORMAL_PRIORITY if sys.platform == "win32" else 0,
    )
