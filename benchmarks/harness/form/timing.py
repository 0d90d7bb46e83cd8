"""What measuring adds to the cost of a frame."""

import time
from unittest.mock import patch

from harness.form.takes import (
    ENGINE,
    takes_of,
)
from harness.scores import show
from kinact_core.protocol.frames import frame_message, parse_frame, parse_json
from kinact_core.protocol.messages import encode
from kinact_models.recognition import recogniser


class NoMeter:
    def __init__(self, model):
        pass

    def add(self, t, pose, trust):
        pass

    def rest(self):
        pass

    def degrees(self, label):
        pass

    def measures(self, label, start, end):
        pass


def cost():
    """Processor time from a frame's text to its answers' text, for people who never rest."""
    lines = [
        [encode(frame_message(frame)) for frame in each.frames()]
        for each in takes_of("intellirehabds")[:40]
    ]

    def seconds():
        start = time.process_time()
        for own in lines:
            running = recogniser.Recogniser(ENGINE)
            for line in own:
                for message in running.push(parse_frame(parse_json(line))):
                    encode(message)
            running.finish()
        return time.process_time() - start

    with_measures, without = [], []
    for _ in range(9):
        with_measures.append(seconds())
        with patch.object(recogniser, "Meter", NoMeter):
            without.append(seconds())
    frames = sum(map(len, lines))
    show(
        "a frame",
        {
            "µs": 1e6 * min(with_measures) / frames,
            "without measures": 1e6 * min(without) / frames,
            "ratio": min(with_measures) / min(without),
        },
    )
