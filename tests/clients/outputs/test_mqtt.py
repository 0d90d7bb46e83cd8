import contextlib
import json
import shutil
import socket
import subprocess
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from faulty_proxy import FaultyProxy
from kinact.outputs.mqtt import MqttOutput, topic_level
from kinact_core.protocol.errors import Unauthorized
from support import eventually, free_port, need, of_type, send, until

PASSWORD = "p@ss/word"
LOGIN = "ann:p%40ss%2Fword"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """The port of a real mosquitto, which wants a password."""
    need(shutil.which("mosquitto"), "mosquitto on PATH")
    folder, port = tmp_path_factory.mktemp("mosquitto"), free_port()
    passwords = folder / "passwords"
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "ann", PASSWORD], check=True)
    # Started by root, it would become a user who cannot read this folder. Others ignore `user`.
    (folder / "conf").write_text(
        f"user root\nlistener {port} 127.0.0.1\npassword_file {passwords}\n"
    )
    with subprocess.Popen(
        ["mosquitto", "-c", folder / "conf"], stderr=subprocess.DEVNULL
    ) as process:
        eventually(lambda: is_listening(port))
        yield port
        process.terminate()


@contextlib.contextmanager
def subscribed(port, topic):
    """A list that grows by each message's topic and text."""
    heard, granted = [], []
    client = Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set("ann", PASSWORD)
    client.on_message = lambda _, __, message: heard.append(
        (message.topic, message.payload.decode())
    )
    client.on_subscribe = lambda *_: granted.append(True)
    client.connect("127.0.0.1", port)
    client.subscribe(topic, qos=2)
    client.loop_start()
    eventually(lambda: granted)
    yield heard
    client.disconnect()
    client.loop_stop()


def test_each_event_is_published_under_its_label(server, frames, broker, start_relay):
    with subscribed(broker, "gym/#") as heard:
        relay = start_relay(server.url, "hall", "--mqtt", f"mqtt://{LOGIN}@127.0.0.1:{broker}/gym")
        with server.connect("hall") as sender:
            server.wait_until("hall", watchers=1)
            send(sender, frames)
            sender.send('{"type": "end"}')
            events = of_type(until(sender, "summary"), "event")
        eventually(lambda: len(heard) > len(events))
        relay.kill()
        eventually(lambda: heard[-1] == ("gym/hall/status", "offline"))
    assert heard[0] == ("gym/hall/status", "online")
    assert [(topic, json.loads(text)) for topic, text in heard[1:-1]] == [
        (f"gym/hall/{event['phase']}/{event['label']}", event) for event in events
    ]


def test_events_wait_for_a_lost_broker_and_come_once_in_order(broker):
    warnings = []
    with subscribed(broker, "kinact/cut/#") as heard, FaultyProxy(broker) as proxy:
        output = MqttOutput(f"{LOGIN}@127.0.0.1:{proxy.port}", "cut", warnings.append)
        for number in range(30):
            output.event({"phase": "ended", "label": "a/b+#", "id": number}, late=False)
            if number == 4:
                proxy.cut()
        eventually(lambda: any('"id":29' in text for _, text in heard))
        output.close()
        eventually(lambda: heard[-1] == ("kinact/cut/status", "offline"))
    heard = [(topic, text) for topic, text in heard if topic != "kinact/cut/status"]
    assert [json.loads(text)["id"] for _, text in heard] == list(range(30))
    assert {topic for topic, _ in heard} == {"kinact/cut/ended/a%2Fb%2B%23"}
    assert ["trying again" in warning for warning in warnings] == [True, False]


def test_a_broker_that_is_not_there_is_waited_for_and_what_is_lost_is_said():
    warnings = []
    output = MqttOutput(f"127.0.0.1:{free_port()}", "default", warnings.append)
    output.event({"phase": "decided", "label": "squat"}, late=False)
    output.close()
    assert "cannot be reached" in warnings[0]
    assert "have not reached" in warnings[1]


def test_a_wrong_password_is_refused_and_not_shown(broker):
    with pytest.raises(Unauthorized, match="refuses us") as refused:
        MqttOutput(f"ann:guess@127.0.0.1:{broker}", "default", pytest.fail)
    assert "guess" not in str(refused.value)


@given(st.text(min_size=1))
def test_any_label_is_one_level_of_a_topic_and_can_be_read_back(label):
    level = topic_level(label)
    assert not set(level) & set("/+#\0")
    assert unquote(level) == label
