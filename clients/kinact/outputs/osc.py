"""Open Sound Control over UDP. Labels are arguments, and never part of an address."""

import socket
from urllib.parse import urlsplit

from pythonosc.udp_client import SimpleUDPClient

from kinact.outputs.output import Output, Warn
from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.messages import Event, Prediction, no_measures

UNKNOWN = -999.0  # in place of null, which many receivers do not take


class OscOutput(Output):
    def __init__(self, address: str, warn: Warn) -> None:
        """`address` is HOST:PORT."""
        host, port = _host_and_port(address)
        # Most receivers listen on IPv4 alone, and `localhost` may be either.
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._client = SimpleUDPClient(host, port, family=family)
        except (OSError, UnicodeError) as error:
            raise BadRequest(f"osc: {host!r} cannot be found ({error})") from None
        self._address = address
        self._warn = warn
        self._is_failing = False

    def event(self, event: Event, *, late: bool) -> None:
        if event["phase"] == "decided":
            self._send(
                "/kinact/decided", event["person"], event["label"], _number(event["confidence"])
            )
            return
        measures = event.get("measures") or no_measures()
        self._send(
            "/kinact/ended",
            event["person"],
            event["label"],
            int(event["completed"]),
            event["count"],
            _number(measures["peak_degrees"]),
            _number(measures["quality"]),
            ",".join(measures["faults"]),
        )

    def progress(self, label: str, prediction: Prediction) -> None:
        progress, degrees = _number(prediction["progress"]), _number(prediction.get("degrees"))
        self._send("/kinact/progress", prediction["person"], label, progress, degrees)

    def close(self) -> None:
        self._client.close()

    def _send(self, address: str, *arguments: int | float | str) -> None:
        try:
            self._client.send_message(address, list(arguments))
        except OSError as error:
            if not self._is_failing:
                self._warn(f"osc: cannot send to {self._address} ({error.strerror}); going on")
            self._is_failing = True
        else:
            self._is_failing = False


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        url = urlsplit(f"//{address}")
        if url.hostname and url.port and url.netloc == address:
            return url.hostname, url.port
    except ValueError:
        pass
    raise BadRequest(f"osc: expected HOST:PORT, such as 127.0.0.1:7000, got {address!r}")


def _number(value: float | None) -> float:
    return UNKNOWN if value is None else float(value)
