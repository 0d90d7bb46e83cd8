"""kinact recognises what people are doing, from their skeletons, while they do it.

In a program, with no server: `Recogniser` for live frames, `detect` and `classify` for files, and
`train` for a model of your own. Only `train` loads torch.

    print(kinact.detect("take.jsonl")["counts"])

With a server: `Client`, or `AsyncClient` for asyncio.

    for event in kinact.Client().events():
        print(event["phase"], event["label"])
"""

from kinact.recognition import Recogniser, classify, detect
from kinact.sources.camera import camera_frames
from kinact.sources.kinect import kinect_frames
from kinact.sources.replay import paced
from kinact.training import TrainedModel, train
from kinact.transport.async_client import AsyncClient
from kinact.transport.sync_client import Client
from kinact_core.protocol.errors import KinactError
from kinact_core.protocol.frames import Body, Frame
from kinact_core.recordings.reading import read_frames

__all__ = [
    "AsyncClient",
    "Body",
    "Client",
    "Frame",
    "KinactError",
    "Recogniser",
    "TrainedModel",
    "camera_frames",
    "classify",
    "detect",
    "kinect_frames",
    "paced",
    "read_frames",
    "train",
]
