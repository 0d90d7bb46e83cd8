"""What one stream costs on this machine, measured before the first is admitted."""

import time

from kinact_core.protocol.frames import decode_usual_frame, frame_message
from kinact_core.protocol.messages import encode
from kinact_core.simulation.person import SimulatedPerson
from kinact_models.backends.engine import Engine
from kinact_models.recognition.recogniser import Recogniser, SharedStep

_STREAMS = 12  # whose steps share a batch, as on a full server
_SECONDS = 1.0  # of each
_ROUNDS = 3  # the quickest counts, since other programs may be starting too
_WITH_SOCKETS = 3.5  # a full server's time, with its sockets and cold caches, over that timed here


def stream_cost(engine: Engine) -> float:
    """The share of a core that one body at 30 frames a second takes."""
    texts = [encode(frame_message(frame)) for frame in SimulatedPerson().perform([_SECONDS])]
    seconds = min(_seconds_to_answer(engine, texts) for _ in range(_ROUNDS))
    return _WITH_SOCKETS * seconds / (_STREAMS * _SECONDS)


def _seconds_to_answer(engine: Engine, texts: list[str]) -> float:
    """Without the waits for a GPU, in which a server does other work."""
    recognisers = [Recogniser(engine) for _ in range(_STREAMS)]
    start, waited = time.perf_counter(), 0.0
    for text in texts:
        for recogniser in recognisers:
            frame = decode_usual_frame(text)
            assert frame is not None
            recogniser.accept(frame)
        while waiting := [each for each in recognisers if each.waiting_steps]:
            step = SharedStep(waiting)
            wait_began = time.perf_counter()
            engine.wait()
            waited += time.perf_counter() - wait_began
            step.conclude()
        for recogniser in recognisers:
            for message in recogniser.take_messages():
                encode(message)
    seconds = time.perf_counter() - start - waited
    for recogniser in recognisers:
        recogniser.finish()
    return seconds
