import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from kinact_core.protocol.frames import frame_message
from support import (
    COUNTS,
    line,
    of_type,
    recognise,
    refusal,
    shifted,
    simulate,
    until,
)

POSE = [[0.0, 0.0, 2.0]] * 25


def body(**fields):
    return json.dumps({"t": 0, "bodies": [{"id": "a", "joints": POSE} | fields]})


def test_a_run_is_hello_and_then_what_the_recogniser_says(server, engine, frames):
    hello, *rest = server.stream("plain?min_confidence=0.7", frames)
    assert hello["model"] == engine.model.info
    assert (hello["stream"], hello["device"], hello["min_confidence"]) == ("plain", "cpu", 0.7)
    assert rest == recognise(engine, frames, min_confidence=0.7)
    assert (rest[-1]["frames"], rest[-1]["counts"]) == (len(frames), COUNTS)


@pytest.mark.parametrize("first", [0, -3.21, 1_799_000_000.123])
def test_a_stream_among_twenty_others_equals_that_stream_alone(server, frames, first):
    alone = server.stream("alone", frames)
    others = [simulate(seed=seed) for seed in range(1, 21)]
    with ThreadPoolExecutor(21) as pool:
        runs = list(pool.map(server.stream, map(str, range(21)), [*others, shifted(frames, first)]))
    for got, expected in zip(runs[-1][1:], alone[1:], strict=True):
        for key, value in expected.items():
            moved = value + first if key in ("t", "start", "end", "decided_at") else value
            exact = isinstance(value, str | None) or key in ("counts_by_person", "measures")
            assert got[key] == (value if exact else pytest.approx(moved, abs=1e-4, rel=0))


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("", "message"),
        ("{oops", "message"),
        (b"\xff\x00", "message"),
        ("[1]", "message"),
        ("[" * 5000, "message"),
        pytest.param(" " * 70_000 + "{}", "message", id="too long"),
        ('{"type": "dance"}', "type"),
        ('{"bodies": []}', "t"),
        ('{"t": "soon", "bodies": []}', "t"),
        ('{"t": true, "bodies": []}', "t"),
        ('{"t": NaN, "bodies": []}', "t"),
        ('{"t": 1e999, "bodies": []}', "t"),
        ('{"t": 1' + "0" * 400 + ', "bodies": []}', "t"),
        ('{"t": 0}', "bodies"),
        ('{"t": 0, "bodies": {}}', "bodies"),
        ('{"t": 0, "bodies": [3]}', "bodies[0]"),
        (json.dumps({"t": 0, "bodies": [{"id": i, "joints": POSE} for i in range(7)]}), "bodies"),
        (json.dumps({"t": 0, "bodies": [{"id": 1, "joints": POSE}] * 2}), "bodies[1].id"),
        (body(id=None), "bodies[0].id"),
        (body(id=1.5), "bodies[0].id"),
        (body(joints=POSE[:24]), "bodies[0].joints"),
        (body(joints=[[1, 2, 3, 4], *POSE[1:]]), "bodies[0].joints[0]"),
        (body(joints=[*POSE[1:], [0, "up", 1]]), "bodies[0].joints[24][1]"),
        (body(states=[2] * 20), "bodies[0].states"),
        (body(states=[3] * 25), "bodies[0].states[0]"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_message_names_its_field_and_the_stream_goes_on(server, engine, frames, text, field):
    with server.connect("bad") as socket:
        for message in (*map(line, frames[:5]), text, *map(line, frames[5:9]), '{"type":"end"}'):
            socket.send(message)
        messages = until(socket, "summary")[1:]
    [error] = of_type(messages, "error")
    assert (error["code"], error["fatal"]) == ("bad_message", False)
    assert error["message"].startswith(f"{field}: ")
    assert [message for message in messages if message is not error] == recognise(
        engine, frames[:9]
    )


def test_unknown_fields_and_joints_that_are_not_numbers_are_no_error(server, frames):
    message = frame_message(frames[0]) | {"sensor": "hall"}
    message["bodies"][0]["joints"][21:] = None, [None] * 3, [float("nan")] * 3, [1e300, 0, 0]
    with server.connect("lenient") as socket:
        socket.send(json.dumps(message))
        assert [m["type"] for m in until(socket, "prediction")] == ["hello", "prediction"]


@pytest.mark.parametrize(
    ("path", "code", "word"),
    [
        ("x?model=yoga", "unknown_model", "exercise"),
        ("x?min_confidence=2", "bad_request", "min_confidence"),
        ("x?min_confidence=nan", "bad_request", "min_confidence"),
        ("x" * 200, "bad_request", "name"),
        ("x/watch?types=gossip", "bad_request", "types"),
    ],
)
def test_a_refusal_gives_its_reason(server, path, code, word):
    error = refusal(server, path)
    assert error["code"] == code
    assert word in error["message"]


def test_a_page_from_elsewhere_can_neither_send_nor_watch(server):
    for path in "x", "x/watch":
        assert "--allow-origin" in refusal(server, path, origin="https://evil.example")["message"]
    for origin in "http://localhost:5173", "https://game.example":
        with server.connect(f"origin{len(origin)}", origin=origin) as socket:
            assert until(socket, "hello")


def test_a_name_in_use_is_refused_unless_the_key_is_the_same(server):
    with server.connect("taken?key=mine") as first:
        run = until(first, "hello")[0]["run"]
        for path in "taken", "taken?key=theirs":
            assert refusal(server, path)["code"] == "stream_in_use"
        with server.connect("taken?key=mine") as second:
            assert until(second, "hello")[0]["run"] != run
            assert until(first, "error")[-1]["code"] == "replaced"


def test_reset_zeroes_the_counts(server, frames):
    with server.connect("reset") as socket:
        for text in (*map(line, frames[:225]), '{"type":"reset"}', *map(line, frames[225:])):
            socket.send(text)
        socket.send('{"type":"end"}')
        assert until(socket, "summary")[-1]["counts"] == {"shoulder_abduction_right": 1}
