"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[
    str | None,
    Option(
        "--model",
        envvar="KINACT_MODEL",
        help="A model's name or file. Default: exercise, or the server's.",
    ),
]
Server = Annotated[
    str | None,
    Option(
        "--server",
        envvar="KINACT_SERVER",
        help="The server's URL. Default: this machine's port 8000.",
    ),
]
Token = Annotated[
    str | None, Option("--token", help="The server's token, if it has one. Default: KINACT_TOKEN.")
]
Stream = Annotated[str, Option("--stream", envvar="KINACT_STREAM", help="The stream's name.")]
Device = Annotated[
    str, Option("--device", envvar="KINACT_DEVICE", help="auto, cpu, cuda or cuda:N.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
MinConfidence = Annotated[
    float | None,
    Option(
        "--min-confidence", min=0, max=1, help="How sure a decision must be. Default: the model's."
    ),
]
Labels = Annotated[
    str | None, Option("--labels", help="Only these actions, with commas between. Default: all.")
]
Speed = Annotated[
    float,
    Option("--speed", min=0, help="2 is twice as fast as recorded; 0 is as fast as possible."),
]
Layout = Annotated[
    str | None, Option("--layout", help="How to read a file whose content allows two readings.")
]
Fps = Annotated[
    float | None, Option("--fps", help="Frames a second, in place of the file's clock or of 30.")
]
Mirrored = Annotated[
    bool, Option("--mirrored", help="The pictures are flipped, as a mirror shows the person.")
]
Camera = Annotated[
    int | None, Option("--camera", min=0, help="Use this webcam, not the Kinect. The first is 0.")
]


def layout_of(layout: str | None, mirrored: bool) -> str | None:
    """`--mirrored` is short for a layout."""
    from kinact_core.protocol.errors import BadRequest
    from kinact_core.recordings.formats.video import MIRRORED, VIDEO

    if mirrored and layout not in (None, VIDEO, MIRRORED):
        raise BadRequest(f"--mirrored is for videos, and cannot go with --layout {layout}")
    return MIRRORED if mirrored else layout


def served_name(model: str | None) -> str | None:
    """A server knows a model file by its stem."""
    return Path(model).stem if model and model.endswith(".safetensors") else model
