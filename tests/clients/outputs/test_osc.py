import socket

import pytest
from pythonosc.osc_message import OscMessage

from kinact.outputs.osc import UNKNOWN, OscOutput
from support import COUNTS, ended, kinact, send, until


@pytest.fixture
def receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(30)
        yield udp


def received(receiver, ends):
    """Each message as its address and arguments, up to that many ends."""
    messages = []
    while sum(address == "/kinact/ended" for address, *_ in messages) < ends:
        message = OscMessage(receiver.recv(4096))
        messages.append((message.address, *message.params))
    return messages


def test_each_action_comes_as_decided_progress_and_ended(server, frames, receiver, start_relay):
    start_relay(server.url, "osc", "--osc", f"localhost:{receiver.getsockname()[1]}")
    with server.connect("osc") as sender:
        server.wait_until("osc", watchers=1)
        send(sender, frames)
        sender.send('{"type": "end"}')
        events = ended(until(sender, "summary"))
    messages = received(receiver, len(events))

    decided = [message[1:3] for message in messages if message[0] == "/kinact/decided"]
    assert decided == [(1, event["label"]) for event in events]
    ends = [message[1:] for message in messages if message[0] == "/kinact/ended"]
    for arguments, event in zip(ends, events, strict=True):
        measures = event["measures"]
        assert arguments[:4] == (1, event["label"], 1, event["count"])
        assert arguments[4:6] == pytest.approx((measures["peak_degrees"], measures["quality"]))
        assert arguments[6] == ",".join(measures["faults"])
    progress = [message[1:] for message in messages if message[0] == "/kinact/progress"]
    assert {label for _, label, _, _ in progress} == set(COUNTS)
    assert max(degrees for *_, degrees in progress) > 120


def test_events_that_fall_in_a_lost_link_come_once(server, proxy, frames, receiver, start_relay):
    relay = start_relay(proxy.url, "cut", "--osc", f"127.0.0.1:{receiver.getsockname()[1]}")
    half = len(frames) // 2
    with server.connect("cut") as sender:
        server.wait_until("cut", watchers=1)
        send(sender, frames[:half])
        messages = received(receiver, 1)
        proxy.cut()
        send(sender, frames[half:])
        sender.send('{"type": "end"}')
        labels = [event["label"] for event in ended(until(sender, "summary"))]
    messages += received(receiver, len(labels) - 1)
    for phase in "/kinact/decided", "/kinact/ended":
        assert [message[2] for message in messages if message[0] == phase] == labels
    relay.terminate()
    assert relay.wait(10) == 0


@pytest.mark.parametrize("label", ["12", "a/b *{x}", "żuraw, 鶴"])
def test_a_label_stays_text_and_no_number_is_null(receiver, label):
    output = OscOutput(f"127.0.0.1:{receiver.getsockname()[1]}", pytest.fail)
    event = {"phase": "ended", "person": 2, "label": label, "completed": False, "count": 0}
    output.event(event, late=False)
    output.close()
    assert received(receiver, 1) == [("/kinact/ended", 2, label, 0, 0, UNKNOWN, UNKNOWN, "")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give --osc, --mqtt, --key or --hold"),
        (["--osc", "7000"], "expected HOST:PORT"),
        (["--osc", "127.0.0.1:70000"], "expected HOST:PORT"),
        (["--mqtt", "http://ann:secret@127.0.0.1"], "expected mqtt://"),
        (["--key", "squat"], "expected LABEL=KEY"),
        (["--key", "squat=a", "--zone", "1,0,2,3"], "each pair rising"),
    ],
)
def test_a_wrong_option_is_refused_with_the_right_form(server, arguments, cause):
    result = kinact("relay", "--server", server.url, *arguments, timeout=30)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "secret" not in result.stderr
