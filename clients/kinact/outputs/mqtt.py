"""MQTT 5. Each event is published exactly once, and waits here while the broker is away."""

import os
import re
import secrets
import threading
import time
from queue import Queue, SimpleQueue
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from kinact.outputs.output import Output, Warn
from kinact_core.protocol.errors import BadRequest, Unauthorized
from kinact_core.protocol.messages import Event, encode

MAX_WAITING = 1000  # events, while the broker is away
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_EXACTLY_ONCE = 2
_SESSION_SECONDS = 3600  # for so long the broker remembers what it has had of us
_KEEPALIVE_SECONDS = 10
_LONGEST_RETRY_SECONDS = 2
_ANSWER_SECONDS = 3.0  # how long starting and closing wait for the broker
_POLL_SECONDS = 0.02
_NOT_IN_A_LEVEL = re.compile(r"[/+#%\x00-\x1f\x7f-\x9f]")


def topic_level(text: str) -> str:
    """Any text as one level of a topic: `a/b` is `a%2Fb`."""
    return _NOT_IN_A_LEVEL.sub(lambda found: quote(found[0], safe=""), text)


class MqttOutput(Output):
    """Topics are PREFIX/STREAM/PHASE/LABEL, and PREFIX/STREAM/status."""

    def __init__(self, address: str, stream: str, warn: Warn) -> None:
        """`address` is mqtt://USER:PASSWORD@HOST:PORT/PREFIX, of which only the host is needed."""
        url = _parse(address)
        host, port = url.hostname or "", url.port or _PORTS[url.scheme]
        self._broker = f"{host}:{port}"  # and not the URL, with its password
        self._root = f"{unquote(url.path).strip('/') or 'kinact'}/{topic_level(stream)}"
        self._warn = warn
        self._reported: set[str] = set()
        self._refusal: str | None = None  # of the first attempt
        self._answered = threading.Event()
        self._waiting: Queue[tuple[str, str] | None] = Queue()  # topics and payloads
        self._acknowledged: SimpleQueue[int] = SimpleQueue()  # message ids

        self._client = client = Client(
            CallbackAPIVersion.VERSION2, f"kinact-{secrets.token_hex(8)}", protocol=MQTTv5
        )
        if url.username:
            password = unquote(url.password or "") or os.environ.get("KINACT_MQTT_PASSWORD")
            client.username_pw_set(unquote(url.username), password)
        if url.scheme == "mqtts":
            client.tls_set()
        client.will_set(f"{self._root}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_SECONDS)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._report("cannot be reached")
        client.on_disconnect = lambda *_: self._report("has hung up")
        client.on_publish = lambda _client, _data, message_id, *_: self._acknowledged.put(
            message_id
        )
        session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        session.SessionExpiryInterval = _SESSION_SECONDS
        client.connect_async(host, port, _KEEPALIVE_SECONDS, properties=session)
        client.loop_start()
        threading.Thread(target=self._publish_waiting, daemon=True).start()

        self._answered.wait(_ANSWER_SECONDS)
        if self._refusal:
            self.close()
            raise Unauthorized(f"mqtt: the broker at {self._broker} refuses us ({self._refusal})")

    def event(self, event: Event, *, late: bool) -> None:
        topic = f"{self._root}/{event['phase']}/{topic_level(event['label'])}"
        if self._waiting.unfinished_tasks < MAX_WAITING:
            self._waiting.put((topic, encode(event)))
        else:
            self._report(f"is {MAX_WAITING} events behind, so later ones are lost")

    def close(self) -> None:
        client = self._client
        client.on_disconnect = None
        deadline = time.monotonic() + _ANSWER_SECONDS
        while (
            self._waiting.unfinished_tasks and client.is_connected() and time.monotonic() < deadline
        ):
            time.sleep(_POLL_SECONDS)
        if unsent := self._waiting.unfinished_tasks:
            self._warn(f"mqtt: events that have not reached the broker at {self._broker}: {unsent}")
        self._waiting.put(None)
        self._publish_status("offline")
        client.disconnect()
        client.loop_stop()

    def _publish_waiting(self) -> None:
        """One at a time. After a break paho sends all that it holds at once, and a broker drops
        what is over its limit of messages in flight."""
        while message := self._waiting.get():
            sent = self._client.publish(*message, qos=_EXACTLY_ONCE)
            while self._acknowledged.get() != sent.mid:
                pass
            self._waiting.task_done()

    def _publish_status(self, status: str) -> None:
        self._client.publish(f"{self._root}/status", status, retain=True)

    def _on_connect(
        self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, *_: Any
    ) -> None:
        if not reason.is_failure:
            if self._reported:
                self._warn(f"mqtt: connected to the broker at {self._broker}")
            self._reported.clear()
            self._publish_status("online")
        elif self._answered.is_set():
            self._report(f"refuses us ({reason})")
        else:
            self._refusal = str(reason)
        self._answered.set()

    def _report(self, problem: str) -> None:
        """Once until the next connection, and not at each attempt."""
        if problem not in self._reported and not self._refusal:
            self._reported.add(problem)
            self._warn(f"mqtt: the broker at {self._broker} {problem} (trying again)")
        self._answered.set()


def _parse(address: str) -> SplitResult:
    try:
        url = urlsplit(address if "://" in address else f"mqtt://{address}")
        has_wildcard = "#" in address or set(unquote(url.path)) & set("+#")
        if url.scheme in _PORTS and url.hostname and url.port != 0 and not has_wildcard:
            return url
    except ValueError:
        pass
    raise BadRequest(
        "mqtt: expected mqtt://USER:PASSWORD@HOST:PORT/PREFIX or mqtts://..., with no + or # in "
        "the prefix; only the host is needed"
    )
