"""Key presses, which go to whichever window is in front."""

import sys
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from kinact.outputs.output import Output
from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.messages import Event
from kinact_core.recordings.labels import label_key

_TAP_SECONDS = 0.05  # a game looks at the keys once a frame, and would miss a shorter press


class Binding(NamedTuple):
    label: str
    keys: list[str]  # pressed together, in this order
    held: bool  # for as long as the action lasts

    @classmethod
    def parse(cls, text: str, *, held: bool) -> "Binding":
        """`wave=ctrl+right`. A label may have an = of its own, and the last key may be = or +."""
        label, _, keys = text[:-1].rpartition("=")
        names = keys.split("+")
        names[-1] += text[-1:]
        if not label.strip() or not all(names):
            raise BadRequest(f"key: expected LABEL=KEY, such as squat=space, got {text!r}")
        return cls(label.strip(), names, held)


class KeyOutput(Output):
    def __init__(self, bindings: Iterable[Binding]) -> None:
        self._keyboard = _keyboard_module()
        self._controller = self._keyboard.Controller()
        self._bindings = [
            (label_key(label), [self._key(name) for name in names], held)
            for label, names, held in bindings
        ]
        self._down: list[tuple[int | None, Any]] = []  # each key, and the event that holds it

    def event(self, event: Event, *, late: bool) -> None:
        if event["phase"] == "ended":
            self._release(event["id"])
        elif not late:  # a press that comes seconds after its action would do harm
            for label, keys, held in self._bindings:
                if label == label_key(event["label"]):
                    self._press(keys, event["id"] if held else None)
                    if not held:
                        time.sleep(_TAP_SECONDS)
                        self._release(None)

    def silence(self) -> None:
        for holder, _ in self._down[::-1]:
            self._release(holder)

    def close(self) -> None:
        self.silence()

    def _press(self, keys: list[Any], holder: int | None) -> None:
        for key in keys:
            self._down.append((holder, key))  # first, so that Ctrl-C cannot come in between
            self._controller.press(key)

    def _release(self, holder: int | None) -> None:
        """A key stays down while another action holds it too."""
        others = [(own, key) for own, key in self._down if own != holder]
        for own, key in reversed(self._down):
            if own == holder and all(key != other for _, other in others):
                self._controller.release(key)
        self._down = others

    def _key(self, name: str) -> Any:
        if len(name) > 1:
            named = self._keyboard.Key.__members__
            if name.lower() not in named:
                raise BadRequest(f"key: {name!r} is no character, nor one of {', '.join(named)}")
            return named[name.lower()]
        if sys.platform == "linux" and name.isascii() and (name.islower() or name.isdigit()):
            # By its code, X takes it for a real key. A character is only a message to one window.
            return self._keyboard.KeyCode.from_vk(ord(name))
        return name


def _keyboard_module() -> Any:
    """Importing it connects to the desktop."""
    try:
        from pynput import keyboard
    except ModuleNotFoundError:
        raise
    except ImportError:
        raise BadRequest("key: there is no desktop to press keys on; is DISPLAY set?") from None
    return keyboard
