"""What runs in an upload process."""

import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import python_multipart
from python_multipart.exceptions import FormParserError

from kinact_core.errors import BadRequest
from kinact_core.frames import Frame, frame_message
from kinact_core.messages import encode
from kinact_core.recordings import read_frames
from kinact_models import offline
from kinact_models.cpu_engine import CpuEngine
from kinact_models.store import Model

Job = Callable[..., str]
_KEPT = 16
_engines: dict[str, CpuEngine] = {}


def prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then stops us
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)


def warm_up(model: Model) -> None:
    if len(_engines) >= _KEPT:
        del _engines[next(iter(_engines))]
    _engines[model.key] = CpuEngine(model)
    offline.warm_up(_engines[model.key])


def run(
    job: Job, key: str, model: Model | None, path: Path, content_type: str, options: dict[str, Any]
) -> bytes:
    """Returns nothing if it has no model of that key, and none is given."""
    if key not in _engines:
        if model is None:
            return b""
        warm_up(model)
    if content_type.lower().startswith("multipart/form-data"):
        path = _file_of_form(path, content_type)
    frames = read_frames(path, options.pop("layout"), options.pop("fps"))
    return job(_engines[key], frames, **options).encode()


def classify(engine: CpuEngine, frames: Iterator[Frame], fraction: float) -> str:
    return encode(offline.classify(engine, frames, fraction))


def detect(
    engine: CpuEngine, frames: Iterator[Frame], include: set[str], min_confidence: float | None
) -> str:
    texts: list[str] = []

    def noted(frame: Frame) -> Frame:
        """As text at once: as Python objects, an hour of frames would take ten times the room."""
        texts.append(encode(frame_message(frame)))
        return frame

    source = map(noted, frames) if "frames" in include else frames
    reply = encode(offline.detect(engine, source, "predictions" in include, min_confidence))
    return f'{reply[:-1]},"frames":[{",".join(texts)}]}}' if texts else reply


def _file_of_form(path: Path, content_type: str) -> Path:
    files: list[Any] = []
    try:
        with path.open("rb") as body:
            headers = {"Content-Type": content_type.encode("latin-1")}
            python_multipart.parse_form(headers, body, None, files.append)
        recordings = [file.file_object for file in files if file.field_name == b"file"]
        if len(recordings) != 1:
            raise BadRequest(f"file: expected one file of that name, got {len(recordings)}")
        recordings[0].seek(0)
        with path.open("wb") as out:
            shutil.copyfileobj(recordings[0], out)
    except FormParserError as error:
        raise BadRequest(f"file: the multipart form is broken ({error})") from None
    finally:
        for file in files:
            file.close()
    return path


def _exit_with_parent() -> None:
    """A server that is killed cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
