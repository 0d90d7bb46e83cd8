"""`kinact doctor`: what works on this machine, and the fix for what does not."""

import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from kinact_cli import options
from kinact_cli.printing import say

Finding = tuple[str, str]  # ok, absent or FAULT; and the text
_CAMERA_SECONDS = 2.0  # long enough for a hint on where to stand


def doctor(
    server: options.Server = None,
    token: options.Token = None,
    models: Annotated[
        Path | None, Option(envvar="KINACT_MODELS", help="Also check the models in this folder.")
    ] = None,
    camera: Annotated[int, Option(min=0, help="The webcam to check. It is briefly on.")] = 0,
) -> None:
    """Check Python, torch, the Kinect, the camera, the server and the models."""
    from kinact_core.protocol.errors import (
        KinactError,
        NoCamera,
        NoKinect,
        NoPoseEstimator,
        Unavailable,
    )

    checks: dict[str, Callable[[], Finding]] = {
        "Python": _python,
        "torch": _torch,
        "Models": lambda: _models(models),
        "Kinect": _kinect,
        "Poses": _pose_estimator,
        "Camera": lambda: _camera(camera),
        "Server": lambda: _server(server, token),
    }
    states = []
    for name, check in checks.items():
        try:
            state, text = check()
        except ModuleNotFoundError as error:
            state, text = "absent", f"no {error.name}; to serve or train here, run `pip install .`"
        except (NoKinect, NoCamera, NoPoseEstimator, Unavailable) as error:
            # One machine need not have everything.
            state, text = "absent", str(error)
        except (KinactError, ImportError, OSError) as error:
            state, text = "FAULT", str(error)
        say(f"{name:<7} {state:<7} {text}")
        states.append(state)
    raise Exit(int("FAULT" in states))


def _python() -> Finding:
    if sys.maxsize < 2**32:
        return "FAULT", "this Python is 32-bit; install a 64-bit one"
    return "ok", f"{platform.python_version()}, 64-bit, on {platform.system()}"


def _torch() -> Finding:
    import torch

    from kinact_models.backends.devices import choose_serving_device
    from kinact_models.store.model_file import find_model, load_model

    device = choose_serving_device("auto", load_model(find_model(None)))
    if device.gpu_is_faulty:
        return "FAULT", device.note
    where = "the CPU" if device.name == "cpu" else torch.cuda.get_device_name()
    return "ok", f"{torch.__version__}, on {where}; {device.note or 'no NVIDIA GPU was found'}"


def _models(folder: Path | None) -> Finding:
    from kinact_core.protocol.errors import BadModel
    from kinact_models.backends.cpu.engine import CpuEngine
    from kinact_models.recognition.offline import warm_up
    from kinact_server.runtime.catalogue import Catalogue

    catalogue = Catalogue(folder)
    if catalogue.problems:
        raise BadModel("; ".join(catalogue.problems.values()))
    models = catalogue.models
    for model in models.values():
        warm_up(CpuEngine(model))
    return "ok", f"these load and run: {', '.join(models)}"


def _kinect() -> Finding:
    import asyncio
    from contextlib import aclosing

    from kinact import kinect_frames
    from kinact_core.protocol.errors import NoKinect

    def silent(text: str) -> None:
        raise NoKinect("the Kinect is there but gives no frames; try another USB 3 port")

    async def first() -> int:
        async with aclosing(kinect_frames(silent)) as frames:
            return len((await anext(frames)).bodies)

    return (
        "ok",
        f"the Runtime is installed and the sensor gives frames; {asyncio.run(first())} in view",
    )


def _pose_estimator() -> Finding:
    from kinact_core.camera.extra import require_extra

    require_extra()
    from kinact_core.camera.estimator import PoseEstimator
    from kinact_core.camera.weights import has_weights, weights_folder

    if not has_weights():
        return "absent", f"its weights are not in {weights_folder()}; their first use fetches them"
    PoseEstimator()
    return "ok", f"the estimator loads, from {weights_folder()}"


def _camera(number: int) -> Finding:
    import asyncio
    from contextlib import aclosing

    from kinact import Frame, camera_frames

    hints: list[str] = []

    async def first_seconds() -> list[Frame]:
        taken: list[Frame] = []
        async with aclosing(camera_frames(number, hints.append)) as frames:
            while not taken or taken[-1].t - taken[0].t < _CAMERA_SECONDS:
                taken.append(await anext(frames))
        return taken

    frames = asyncio.run(first_seconds())
    fps = (len(frames) - 1) / (frames[-1].t - frames[0].t)
    seen = hints[-1] if hints else f"{len(frames[-1].bodies)} in view"
    return "ok", f"camera {number} gives {fps:.0f} frames/s. {seen}"


def _server(url: str | None, token: str | None) -> Finding:
    from kinact import Client

    client = Client(url, token)
    reply = client.models()
    names = ", ".join(model["name"] for model in reply["models"])
    return "ok", f"{client.aio.url} serves {names} on {reply['device']}"
