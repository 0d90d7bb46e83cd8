"""The WebSocket that takes a page's pictures."""

import json
import ssl
import struct

import numpy as np
import psutil
import pytest
import trustme
from websockets.sync.client import connect

from kinact_core.protocol.frames import parse_frame
from support import Server, close_code, eventually, has_ended, until
from videos import jpeg_of, pictures_of

FROM_ELSEWHERE = {"X-Forwarded-For": "192.0.2.7"}  # as a proxy on this machine says of a client


def camera(server, **options):
    return connect(f"ws{server.url[4:]}/v1/camera?token=secret", proxy=None, **options)


def answer(socket, message):
    socket.send(message)
    return json.loads(socket.recv(timeout=30))


def first_message(server, **options):
    with camera(server, **options) as socket:
        return json.loads(socket.recv(timeout=30))


def timed(t, jpeg):
    return struct.pack("<d", t) + jpeg


def test_pictures_become_frames_in_another_process_that_ends_with_them(server, videos):
    [(_, picture)] = pictures_of(videos / "side_raise_both.mp4", end=0)
    process = psutil.Process(server.process.pid)
    before = set(process.children())
    with camera(server) as socket:
        until(socket, "hello")
        [estimator] = set(process.children()) - before
        for wrong in "text", timed(np.nan, jpeg_of(picture)), timed(1, b"no picture"):
            assert answer(socket, wrong)["code"] == "bad_message"
        huge = answer(socket, timed(1, jpeg_of(np.zeros((3000, 4000, 3), np.uint8))))
        assert "up to 1920 × 1920 pixels" in huge["message"]

        pose = answer(socket, timed(12.5, jpeg_of(picture)))
        frame = parse_frame(pose["frame"])
        assert (frame.t, len(frame.bodies), len(pose["places"])) == (12.5, 1, 25)
        assert not any("kinact-upload" in file.path for file in estimator.open_files())

        assert answer(socket, bytes(600_000))["code"] == "too_large"
        assert close_code(socket) == 1008
    eventually(lambda: has_ended(estimator))


def test_by_default_only_this_machine_may_send_pictures_and_only_so_many(pose_weights):
    with Server("--token", "secret", "--max-cameras", 1) as server:
        for headers, offered in ({}, True), (FROM_ELSEWHERE, False):
            reply = server.request("GET", "/v1/models?token=secret", headers=headers)
            assert reply.json()["camera"] is offered
        refusal = first_message(server, additional_headers=FROM_ELSEWHERE)
        assert (refusal["code"], "--camera network" in refusal["message"]) == ("forbidden", True)
        with camera(server) as socket:
            until(socket, "hello")
            assert first_message(server)["code"] == "busy"


@pytest.mark.parametrize(
    ("access", "tls", "offered"),
    [("network", False, False), ("network", True, True), ("unencrypted", False, True)],
)
def test_other_machines_need_the_option_and_tls(pose_weights, tmp_path, access, tls, offered):
    arguments, options = ["--token", "secret", "--camera", access], {}
    if tls:
        authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
        arguments += ["--tls-cert", tmp_path / "cert.pem"]
        options["ssl"] = ssl.create_default_context()
        authority.configure_trust(options["ssl"])
    with Server(*arguments) as server:
        message = first_message(server, additional_headers=FROM_ELSEWHERE, **options)
    assert message["type"] == ("hello" if offered else "error")
