"""docs/teach.md, command for command, with a simulated person in place of the Kinect."""

import os
import re
import shlex
import subprocess
import sys

import httpx

from support import KINACT, ROOT, Server, eventually, kinact, line, simulate

PAGE = (ROOT / "docs" / "teach.md").read_text().partition("## In a terminal")[2]


def test_from_a_recording_to_a_game(tmp_path, monkeypatch):
    record, train, serve, capture = (shlex.split(c) for c in re.findall(r"(?m)^kinact (.*)", PAGE))
    game = re.search(r"(?s)```python\n(.*?)```", PAGE)[1]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_models").mkdir()
    with Server(*serve[1:]) as server:

        def get(path):
            return httpx.get(f"{server.url}/v1/{path}", trust_env=False).json()

        def perform(query, script, seed):
            with server.connect(f"default{query}") as sender:
                eventually(lambda: any(each["watchers"] for each in get("streams")["streams"]))
                for frame in simulate(script, seed):
                    sender.send(line(frame))
                    if round(frame.t * 30) % 3 == 0:  # no faster than the watcher can read
                        sender.recv()
                sender.send('{"type": "end"}')
                return list(sender)

        with subprocess.Popen([KINACT, *record, "--server", server.url]) as recorder:
            perform("", [6.0, *["raise", 3.0] * 5], 0)
        assert recorder.returncode == 0

        assert "it found 1 of the 1 take set aside, with no wrong" in kinact(*train).stdout
        eventually(lambda: any(model["name"] == capture[-1] for model in get("models")["models"]))

        env = os.environ | {"KINACT_SERVER": server.url}
        with subprocess.Popen(
            [sys.executable, "-c", game], stdout=subprocess.PIPE, env=env
        ) as player:
            try:
                script = [9.0, "clap", "walk_across", "raise", 1.0, "kick", "raise", 1.0]
                assert '"counts":{"raise":2}' in perform(f"?model={capture[-1]}", script, 5)[-1]
                assert [player.stdout.readline() for _ in "ab"] == [b"Player 1 jumps!\n"] * 2
            finally:
                player.kill()
