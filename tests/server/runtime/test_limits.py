"""Each limit, just under and far over, on a server whose memory is capped."""

import json
import socket
import struct
from contextlib import ExitStack, suppress

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

import kinact
from kinact_core.protocol.frames import MAX_FRAME_BYTES, MAX_NESTING, Frame, frame_message
from kinact_server.streams.meter import NEW_IDS_A_MINUTE
from support import (
    COUNTS,
    Server,
    close_code,
    eventually,
    line,
    of_type,
    refusal,
    renamed,
    together,
    until,
)

pytestmark = pytest.mark.timeout(60)
MB = 1 << 20
POST = b"POST /v1/detect HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture(scope="module")
def small():
    """At the end, it must still work, and never have grown by much."""
    limits = "streams", 3, "watchers", 3, "uploads", 2, "upload-mb", 4, "hours", 0.1
    flags = [f"--max-{word}" if isinstance(word, str) else word for word in limits]
    with Server(*flags, "--idle-seconds", 2) as server:
        process = psutil.Process(server.process.pid)
        if hasattr(psutil, "RLIMIT_AS"):
            process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 1024 * MB,) * 2)
        before = process.memory_info().rss
        yield server
        assert server.request("GET", "/readyz").is_success
        assert process.memory_info().rss < before + 60 * MB


@pytest.fixture(autouse=True)
def emptied(small):
    names = "kinact_streams", "kinact_watchers", "kinact_uploads"
    eventually(lambda: not any(map(small.metrics().get, names)))


def raw(server, data=b""):
    link = socket.create_connection(("127.0.0.1", server.port), timeout=15)
    link.sendall(data)
    return link


def is_cut_off(link, flood):
    """Whether the server hangs up before it has taken 200 MB of this."""
    with suppress(ConnectionError):
        for _ in range(200 * MB // len(flood)):
            link.sendall(flood)
        return False
    return True


def errors(server, *texts):
    with server.connect("trial") as sender:
        for text in *texts, '{"type":"end"}':
            sender.send(text)
        return [error["message"] for error in of_type(until(sender, "summary"), "error")]


def upload(server, texts, query=""):
    return server.request("POST", f"/v1/detect{query}", content="\n".join(texts))


def test_message_size(small):
    empty = '{"t":0,"bodies":[]}'
    assert errors(small, empty.ljust(MAX_FRAME_BYTES)) == []
    assert "limit of 65536" in errors(small, empty.ljust(MAX_FRAME_BYTES + 1))[0]
    with small.connect("huge") as sender:
        until(sender, "hello")
        sender.socket.sendall(b"\x81\xff" + struct.pack("!Q", 15 * MB) + bytes(4))
        assert close_code(sender) == 1009


def test_nesting(small):
    def nested(depth):
        return f'{{"t":0,"bodies":[],"x":{"[" * (depth - 1)}{"]" * (depth - 1)}}}'

    with small.connect("trial/watch?types=frame") as watcher:
        assert errors(small, nested(MAX_NESTING)) == []
        assert until(watcher, "frame")[-1]["x"]
    assert f"limit of {MAX_NESTING}" in errors(small, nested(30_000))[0]
    assert upload(small, [nested(MAX_NESTING)]).is_success
    assert "nested" in upload(small, [nested(30_000)]).json()["message"]
    assert upload(small, ['{"frames":[' + nested(1_000_000) + "]}"]).status_code == 400


def test_bodies(small, frames):
    six, many = (
        line(together(*(renamed(frames[:1], str(n)) for n in range(count)))[0]) for count in (6, 35)
    )
    assert errors(small, six) == []
    assert "at most 6" in errors(small, many)[0]


def test_new_ids(small, frames):
    def strangers(count, fps):
        return [line(renamed([Frame(n / fps, frames[0].bodies)], str(n))[0]) for n in range(count)]

    steady = strangers(2 * NEW_IDS_A_MINUTE, NEW_IDS_A_MINUTE / 61)
    assert errors(small, *steady) == []
    assert upload(small, steady).is_success
    storm = strangers(2 * NEW_IDS_A_MINUTE, 180)
    assert "new ids" in upload(small, storm).json()["message"]
    with small.connect("storm") as sender:
        with suppress(ConnectionClosed):
            for text in storm:
                sender.send(text)
        *_, summary, error = until(sender, "error")
        assert (summary["type"], error["code"], close_code(sender)) == (
            "summary",
            "too_large",
            1008,
        )


def test_a_recordings_span(small):
    def sparse(seconds):
        return [line(Frame(t, [])) for t in range(0, seconds + 1, 2)]

    assert upload(small, sparse(360)).is_success
    assert upload(small, [line(Frame(t, [])) for t in (0, 1e12)]).is_success  # a jump costs nothing
    reply = upload(small, sparse(200_000))
    assert (reply.status_code, "0.1 hours" in reply.json()["message"]) == (413, True)


def test_upload_size_whether_it_is_declared_or_not(small, recording):
    padded = recording.read_bytes().ljust(4 * MB, b"\n")
    assert small.request("POST", "/v1/detect", content=padded).json()["counts"] == COUNTS
    assert small.request("POST", "/v1/detect", content=padded + b"\n").status_code == 413
    endless = (bytes(MB) for _ in range(100))
    assert "4 MiB" in small.request("POST", "/v1/detect", content=endless).json()["message"]


def test_a_refusal_reaches_a_client_that_sends_everything_first(small, tmp_path):
    with raw(small, POST + b"Connection: close\r\nContent-Length: 50000000\r\n\r\n") as link:
        link.sendall(bytes(50_000_000))
        assert link.recv(100).startswith(b"HTTP/1.1 413")
    with (tmp_path / "vast").open("wb") as file:
        file.truncate(100_000 * MB)
    with pytest.raises(kinact.KinactError, match="limit of 4 MiB"):
        kinact.Client(small.url).detect(tmp_path / "vast")


def test_the_size_of_a_replys_lists(small, frames):
    crowd = together(*(renamed(frames[:1], str(n)) for n in range(6)))[0].bodies
    texts = [json.dumps(frame_message(Frame(t, crowd))) for t in range(0, 350, 2)]
    assert upload(small, texts[:50], "?include=predictions").json()["predictions"]
    assert "8 MiB" in upload(small, texts, "?include=predictions").json()["message"]


def test_uploads_at_once_and_one_that_stalls(small):
    upload(small, [line(Frame(0, []))])  # a worker starts now, and not while a stalled one waits
    for stalled, status in (1, 200), (2, 503):  # each time anew, as a stalled one lasts only 2 s
        eventually(lambda: small.metrics()["kinact_uploads"] == 0)
        with ExitStack() as stack:
            for _ in range(stalled):
                link = stack.enter_context(raw(small, POST + b"Content-Length: 9\r\n\r\n{"))
            eventually(lambda n=stalled: small.metrics()["kinact_uploads"] == n)
            assert upload(small, [line(Frame(0, []))]).status_code == status
            assert link.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("path", ["{}", "{}/watch"])
def test_streams_and_watchers(small, path):
    with ExitStack() as stack:
        for n in range(3):
            stack.enter_context(small.connect(path.format(n)))
        for n in range(3, 33):
            assert "limit of 3" in refusal(small, path.format(n), 1013)["message"]


def test_watchers_of_one_stream(server):
    with ExitStack() as stack:
        for _ in range(64):
            stack.enter_context(server.connect("famous/watch"))
        assert "limit of 64" in refusal(server, "famous/watch", 1013)["message"]


def test_connections_that_stand_still_are_closed_but_a_waiting_watcher_stays(small, frames):
    with raw(small) as mute, raw(small, POST) as slow, small.connect("later/watch") as watcher:
        assert refusal(small, "silent", 1013)["code"] == "idle"
        for link in mute, slow:
            with suppress(ConnectionResetError):
                assert link.recv(100) == b""
        assert small.stream("later", frames)[-1] == until(watcher, "summary")[-1]


def test_a_watcher_that_never_reads_again_is_cut_off(small):
    with small.connect("deaf/watch?types=frame", max_queue=1, close_timeout=0) as watcher:
        with small.connect("deaf") as sender:
            for n in range(400):
                sender.send(json.dumps({"t": n / 30, "bodies": [], "padding": "x" * 60_000}))
        eventually(lambda: not small.metrics()["kinact_watchers"])
        assert until(watcher, "hello")


def test_a_requests_head(small):
    assert small.request("GET", "/healthz", headers={"Cookie": "x" * 60_000}).is_success
    with raw(small, POST + b"Cookie: ") as link:
        assert is_cut_off(link, b"x" * MB)


@pytest.mark.parametrize(
    ("first", "flood"),
    [(b"\x01\x80" + bytes(4), b"\x00\x80" + bytes(4)), (b"", b"\x89\xfd" + bytes(129))],
    ids=["empty fragments", "pings whose answers are not read"],
)
def test_frames_that_never_reach_the_application(small, first, flood):
    key = b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
    head = b"GET /v1/streams/raw/watch HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
    with raw(small, head + b"Upgrade: websocket\r\n" + key + b"\r\n") as link:
        assert link.recv(1000).startswith(b"HTTP/1.1 101")
        link.sendall(first)
        assert is_cut_off(link, flood * 10_000)
