import os
import shutil
import signal
import subprocess

import pytest

from kinact.outputs.keys import Binding
from support import eventually, kinact, need, send, simulate, until

RAISE = "shoulder_abduction_right"


@pytest.fixture(scope="module")
def display():
    """The name of a real X server."""
    need(shutil.which("Xvfb"), "Xvfb on PATH")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield f":{int(process.stdout.readline())}"
        process.terminate()


class Window:
    """It has the keyboard, and notes each press as `+key` and each release as `-key`."""

    def __init__(self, name):
        from Xlib import XK, X, display

        self.display, self._noted = display.Display(name), []
        self.display.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)
        self._names = {getattr(XK, f"XK_{key}"): key for key in ("w", "z", "space", "Control_L")}
        self._signs = {X.KeyPress: "+", X.KeyRelease: "-"}
        mask = X.KeyPressMask | X.KeyReleaseMask
        window = self.display.screen().root.create_window(0, 0, 9, 9, 0, 0, event_mask=mask)
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self.display.sync()

    def presses(self):
        while self.display.pending_events():
            event = self.display.next_event()
            if event.type in self._signs:
                name = self._names[self.display.keycode_to_keysym(event.detail, 0)]
                self._noted.append(self._signs[event.type] + name)
        return self._noted

    def is_any_key_down(self):
        return any(self.display.query_keymap())


@pytest.fixture
def window(display):
    window = Window(display)
    yield window
    window.display.close()


def test_actions_tap_and_hold_their_keys(server, frames, display, window, start_relay):
    bindings = "--key", "Elbow flexion left=ctrl+z", "--hold", f"{RAISE}=w"
    start_relay(server.url, "keys", *bindings, DISPLAY=display)
    with server.connect("keys") as sender:
        server.wait_until("keys", watchers=1)
        send(sender, frames)
        eventually(lambda: "-w" in window.presses())
    assert window.presses() == ["+Control_L", "+z", "-z", "-Control_L"] * 2 + ["+w", "-w"]


@pytest.mark.parametrize("cause", ["SIGINT", "SIGTERM", "SIGHUP", "lost link", "silent sender"])
def test_no_key_stays_down(server, proxy, display, window, start_relay, cause):
    relay = start_relay(proxy.url, cause, "--hold", f"{RAISE}=space", DISPLAY=display)
    frames = iter(simulate([1.0, (RAISE, 60.0)]))
    with server.connect(cause) as sender:
        server.wait_until(cause, watchers=1)

        def goes_on_until(is_down):
            """The action stays open, and the stream is never silent."""
            send(sender, [next(frames)])
            return window.is_any_key_down() == is_down

        eventually(lambda: goes_on_until(True))
        if cause == "silent sender":
            eventually(lambda: not window.is_any_key_down())
        else:
            if cause == "lost link":
                proxy.cut()
            else:
                relay.send_signal(getattr(signal, cause))
                assert relay.wait(10) == 0
            eventually(lambda: goes_on_until(False))
        sender.send('{"type": "end"}')
        until(sender, "summary")
    assert window.presses() == ["+space", "-space"]


def test_an_unknown_key_and_a_missing_desktop_are_refused(server, display):
    command = "relay", "--server", server.url, "--key", "squat=spacebar"
    assert "nor one of alt" in kinact(*command, env=os.environ | {"DISPLAY": display}).stderr
    assert "no desktop" in kinact(*command, env=os.environ | {"DISPLAY": ""}).stderr


@pytest.mark.parametrize(
    ("text", "label", "keys"),
    [("a=b=c", "a=b", ["c"]), ("zoom=ctrl++", "zoom", ["ctrl", "+"]), ("x==", "x", ["="])],
)
def test_signs_may_be_keys_or_part_of_a_label(text, label, keys):
    assert Binding.parse(text, held=False) == (label, keys, False)
