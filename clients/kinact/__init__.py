"""The client for a kinact server. It needs neither torch nor a GPU.

import kinact

for event in kinact.Client().events():
    print(event["phase"], event["label"])
"""

from kinact.client import AsyncClient
from kinact.kinect import kinect_frames
from kinact.replay import paced
from kinact.sync import Client
from kinact_core.errors import KinactError
from kinact_core.frames import Body, Frame
from kinact_core.recordings import read_frames

__all__ = [
    "AsyncClient",
    "Body",
    "Client",
    "Frame",
    "KinactError",
    "kinect_frames",
    "paced",
    "read_frames",
]
