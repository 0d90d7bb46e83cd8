"""The layouts that are read, and how a file's start tells which one it has."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from kinact_core.protocol.errors import BadRecording
from kinact_core.protocol.frames import MAX_FRAME_BYTES, Frame
from kinact_core.recordings.formats import arrays, bvh, matlab, ntu, research
from kinact_core.recordings.formats.json import any_shape, azure, kinect2, native, pieces
from kinact_core.recordings.formats.table import table, workbook
from kinact_core.recordings.rows import Note, Table
from kinact_core.recordings.text import read_start

OWN: dict[str, Callable[[Path, list[Note]], Iterator[Frame]]] = {
    "jsonl": native.read_lines,
    "json": native.read_array,
}
FOREIGN: dict[str, Callable[[Path], list[Table]]] = {
    "table": table.tables,
    "xlsx": workbook.tables,
    "kinect2": kinect2.tables,
    "azure": azure.tables,
    "other-json": any_shape.tables,
    "bvh": bvh.tables,
    "ntu": ntu.tables,
    "npy": arrays.tables,
    "mat": matlab.tables,
    "msr": research.msr,
    "nucla": research.nucla,
    "sbu": research.sbu,
}

_BINARY = {b"\x93NUMPY": "npy", b"MATLAB": "mat", b"PK\x03\x04": "xlsx"}
_NOT_READ = {
    rb"(?s)[\x01-\x08]\x50.*\0": "C3D, which holds markers and no joints; export joints as TRC",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx or CSV",
    rb"\x1f\x8b|7z\xbc|Rar!": "an archive; unpack it",
    rb"\x89HDF": "HDF5; save the joints as .npy or CSV",
    rb"\x80[\x02-\x05]": "a Python pickle, which can run code; save the joints as .npy or CSV",
    rb"Kaydara FBX|; FBX": "FBX; export it as BVH",
    rb"EVENTS1": "a Kinect Studio file; play it there, and run `kinact record`",
    rb"(?s)RIFF....WAVE|ID3|OggS|fLaC": "sound, and no skeletons",
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8|....ftyp|RIFF": "a picture; give a video",
    rb"\0\0\x01\xba|FLV\x01|G@[\0\x11]": "an older kind of video; save it as MP4",
}
_XML = re.compile(r"<[?!A-Za-z]")
_JSON = re.compile(r'\{\s*["}]|\[\s*[{\[\]"]|\[[-\d.eE,\s]*\]\s*(\[|\Z)')
_AZURE = re.compile(r'"(joint_positions|k4abt_sdk_version)"')
_BODIES = re.compile(r'"bodies"\s*:')
_JOINTS_AS_OBJECTS = re.compile(r'"joints"\s*:\s*(\[\s*)?\{')


def detect_layout(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(512)
    for signature, layout in _BINARY.items():
        if start.startswith(signature):
            return layout
    for pattern, kind in _NOT_READ.items():
        if re.match(pattern, start):
            raise _not_read(kind)

    head = read_start(path, MAX_FRAME_BYTES).lstrip("\ufeff").lstrip()
    if not head:
        raise BadRecording("the recording is empty")
    if _XML.match(head):
        raise _not_read("XML; export the joints as CSV or JSON")
    if _JSON.match(head) or _BODIES.search(head):
        return _json_layout(head)
    if head[:9].upper() == "HIERARCHY":
        return "bvh"
    if ntu.is_ntu(head):
        return "ntu"
    if research.is_msr(head):
        return "msr"
    if research.is_sbu(head):
        return "sbu"
    if "\0" in head.partition("\n")[0]:
        raise _not_read("binary")
    return "table"


def _json_layout(head: str) -> str:
    if research.is_nucla(head):
        return "nucla"
    if _AZURE.search(head) or ('"timestamp_usec"' in head and '"t"' not in head):
        return "azure"
    if '"cameraX"' in head or ('"tracked"' in head and '"joints"' not in head):
        return "kinect2"
    if _BODIES.search(head) and '"t"' in head and not _JOINTS_AS_OBJECTS.search(head):
        return "json" if pieces.find_array(head.encode()) else "jsonl"
    return "other-json"


def _not_read(kind: str) -> BadRecording:
    return BadRecording(f"not a recording that kinact reads: it is {kind}")
