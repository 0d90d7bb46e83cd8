"""Run `kinact ARGS...` on the real pykinect2 and comtypes, over a faked Windows and Kinect.

Only the Windows-only parts of ctypes and the DLLs are stood in for. The sensor is made of real
vtables, whose callbacks replay a recording and count references.

FAKE_KINECT names a folder that controls it:
    take.jsonl   the frames; without it there is no sensor
    no-runtime   Kinect20.dll is not installed
    unplugged    while this exists, no frames come
    done         written when the last frame has been taken
    report.json  written at exit: the references that are left, and any misuse
"""

import _ctypes
import atexit
import codecs
import ctypes
import ctypes.wintypes
import json
import os
import sys
import time
import uuid
from ctypes import CFUNCTYPE, POINTER, c_bool, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np

FOLDER = Path(os.environ["FAKE_KINECT"])
E_PENDING, E_NOTIMPL = c_int32(0x8000000A).value, c_int32(0x80004001).value
OUT = 2  # in a parameter's flags
objects, misuse = [], []


class COMError(Exception):
    def __init__(self, hresult, text=None, details=None):
        super().__init__(hresult, text, details)
        self.hresult = hresult


class HRESULT(ctypes._SimpleCData):
    _type_ = "i"


def winfunctype(restype, *argtypes):
    """As on Windows, the prototype also makes COM methods from (index, name, flags, iid)."""

    class Prototype(ctypes._CFuncPtr):
        _argtypes_, _restype_, _flags_ = argtypes, restype, ctypes._FUNCFLAG_CDECL

        def __new__(cls, index, name=None, flags=None, iid=None):
            def method(this, *given):
                address = c_void_p.from_buffer(this).value
                if not address:
                    raise ValueError("NULL COM pointer access")
                table = ctypes.cast(address, POINTER(POINTER(c_void_p)))[0]
                given, arguments, outputs = list(given), [], []
                for kind, flag in zip(argtypes, flags or [(0,)] * len(argtypes), strict=True):
                    if flag[0] & OUT:
                        outputs.append(kind._type_())
                    arguments.append(ctypes.byref(outputs[-1]) if flag[0] & OUT else given.pop(0))
                result = CFUNCTYPE(c_int32, c_void_p, *argtypes)(table[index])(address, *arguments)
                if restype is HRESULT and result < 0:
                    raise COMError(result)
                return outputs[0].__ctypes_from_outparam__() if outputs else result

            return method

    return Prototype


class Library:
    def __init__(self, name, **_):
        if name == "Kinect20" and (FOLDER / "no-runtime").exists():
            raise FileNotFoundError(f"Could not find module {name!r}")

    def __getattr__(self, name):
        return lambda *arguments: FUNCTIONS.get(name, lambda *_: 0)(*arguments)


def guid_from_text(text, out):
    ctypes.memmove(out, uuid.UUID(text).bytes_le, 16)


def guid_to_text(guid, out):
    out._obj.value = f"{{{uuid.UUID(bytes_le=bytes(guid._obj))}}}".upper()


class ComObject:
    """`METHODS` maps a vtable index to a method's name and its parameters' types."""

    METHODS = {}  # noqa: RUF012

    def __init__(self):
        cls = type(self)
        if "table" not in vars(cls):
            methods = {1: ("add_ref",), 2: ("release",), **cls.METHODS}
            cls.callbacks = [callback(*methods.get(index, ("unknown",))) for index in range(32)]
            cls.table = (c_void_p * 32)(*(ctypes.cast(each, c_void_p) for each in cls.callbacks))
        self.references = 0
        self.memory = c_void_p(ctypes.addressof(cls.table))
        BY_ADDRESS[ctypes.addressof(self.memory)] = self
        objects.append(self)

    def hand_out(self):
        self.references += 1
        return ctypes.addressof(self.memory)

    def add_ref(self):
        self.references += 1

    def release(self):
        self.references -= 1

    def unknown(self):
        misuse.append(f"an unexpected method of {type(self).__name__}")
        return E_NOTIMPL


def callback(name, *kinds):
    def call(address, *arguments):
        this = BY_ADDRESS[address]
        if this.references < 1:
            misuse.append(f"{type(this).__name__}.{name} after its release")
        return getattr(this, name)(*arguments) or 0

    return CFUNCTYPE(c_int32, c_void_p, *kinds)(call)


class Sensor(ComObject):
    METHODS = {  # noqa: RUF012
        6: ("open",),
        7: ("close",),
        9: ("is_available", POINTER(c_bool)),
        12: ("body_frame_source", POINTER(c_void_p)),
    }
    is_open = False

    def open(self):
        Sensor.is_open = True

    def close(self):
        Sensor.is_open = False

    def is_available(self, out):
        out[0] = (FOLDER / "take.jsonl").exists()

    def body_frame_source(self, out):
        out[0] = Source().hand_out()


class Source(ComObject):
    METHODS = {8: ("open_reader", POINTER(c_void_p))}  # noqa: RUF012

    def open_reader(self, out):
        out[0] = Reader().hand_out()


class Reader(ComObject):
    METHODS = {6: ("acquire_latest_frame", POINTER(c_void_p))}  # noqa: RUF012

    def __init__(self):
        super().__init__()
        take = FOLDER / "take.jsonl"
        self.lines = take.read_text().splitlines()[::-1] if take.exists() else []
        self.coming = self.held = self.origin = None

    def acquire_latest_frame(self, out):
        """In real time, but a busy test machine misses no frame unless the sensor is unplugged."""
        self.coming = self.coming or (self.lines and json.loads(self.lines.pop()))
        if not (self.coming and Sensor.is_open) or (self.held and self.held.references):
            return E_PENDING
        self.origin = self.origin or time.monotonic() - self.coming["t"]
        if time.monotonic() < self.origin + self.coming["t"]:
            return E_PENDING
        frame, self.coming = self.coming, None
        if (FOLDER / "unplugged").exists():
            return E_PENDING
        if not self.lines:
            (FOLDER / "done").touch()
        self.held = BodyFrame(frame)
        out[0] = self.held.hand_out()
        return 0


class BodyFrame(ComObject):
    METHODS = {  # noqa: RUF012
        3: ("get_and_refresh_body_data", c_uint32, POINTER(c_void_p)),
        5: ("relative_time", POINTER(c_int64)),
    }

    def __init__(self, frame):
        super().__init__()
        self.frame = frame

    def get_and_refresh_body_data(self, capacity, slots):
        bodies = [*self.frame["bodies"], *[None] * 6][:6]
        if capacity != 6 or any(slots[:6]):
            misuse.append("the slots were not six empty ones")
        turn = int(self.frame["t"])  # the slot is no identity, so it keeps changing
        for at, body in enumerate(bodies):
            slots[(at + turn) % 6] = Body(body).hand_out()

    def relative_time(self, out):
        out[0] = round(self.frame["t"] * 1e7)


class Body(ComObject):
    METHODS = {  # noqa: RUF012
        3: ("get_joints", c_uint32, POINTER(c_int32)),
        14: ("tracking_id", POINTER(c_uint64)),
        15: ("is_tracked", POINTER(c_bool)),
    }

    def __init__(self, body):
        super().__init__()
        self.body = body

    def get_joints(self, capacity, out):
        joints = np.ctypeslib.as_array(out, (capacity, 5))
        joints[:, 0], joints[:, 4] = range(25), self.body.get("states", 2)
        joints[:, 1:4] = np.array(self.body["joints"], np.float32).view(np.int32)

    def tracking_id(self, out):
        out[0] = int(self.body["id"])

    def is_tracked(self, out):
        out[0] = self.body is not None


def default_sensor(out):
    c_void_p.from_buffer(out._obj).value = Sensor().hand_out()


BY_ADDRESS = {}
FUNCTIONS = {
    "CLSIDFromString": guid_from_text,
    "StringFromCLSID": guid_to_text,
    "GetDefaultKinectSensor": default_sensor,
}


def install():
    _ctypes.COMError, _ctypes.CopyComPointer = COMError, None
    ctypes.WinDLL = ctypes.OleDLL = Library
    ctypes.windll = ctypes.oledll = ctypes.LibraryLoader(Library)
    ctypes.HRESULT, ctypes.WINFUNCTYPE = HRESULT, winfunctype
    ctypes.FormatError, ctypes.WinError = str, OSError
    ctypes.c_long, ctypes.c_ulong = c_int32, c_uint32
    ctypes.wintypes.LONG, ctypes.wintypes.DWORD = c_int32, c_uint32
    ctypes.wintypes.ULONG = c_uint32
    codecs.register(lambda name: codecs.lookup("cp1252") if name == "mbcs" else None)
    # A BSTR is a kind of simple type that ctypes has on Windows only.
    bstr = sys.modules["comtypes._post_coinit.bstr"] = type(sys)("bstr")
    bstr.BSTR = type("BSTR", (ctypes.c_wchar_p,), {})


def report():
    left = {type(each).__name__: each.references for each in objects if each.references}
    result = {"made": len(objects), "left": left, "misuse": misuse, "open": Sensor.is_open}
    result["torch"] = "torch" in sys.modules
    (FOLDER / "report.json").write_text(json.dumps(result))


if __name__ == "__main__":
    from kinact_cli.main import main

    install()
    atexit.register(report)
    main()
