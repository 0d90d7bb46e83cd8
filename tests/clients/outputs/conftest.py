import contextlib
import os
import subprocess

import pytest

from support import KINACT


@pytest.fixture
def start_relay():
    """Starts `kinact relay`, and waits until it says that its outputs are open."""
    with contextlib.ExitStack() as stack:

        def start(url, stream, *arguments, **environment):
            command = [KINACT, "relay", "--server", url, "--stream", stream, *map(str, arguments)]
            process = stack.enter_context(
                subprocess.Popen(
                    command,
                    env=os.environ | environment,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
            stack.callback(process.kill)
            assert process.stdout.readline().startswith("Relaying"), process.stderr.read()
            return process

        yield start
