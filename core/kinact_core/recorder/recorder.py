"""Record frames to a file, with labels if the person is prompted."""

from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing
from pathlib import Path

from kinact_core.people.clock import MAX_GAP_SECONDS, Clock, Tick
from kinact_core.protocol.frames import Frame
from kinact_core.recorder.prompter import Prompter
from kinact_core.recordings.labels import labels_path
from kinact_core.recordings.writing import (
    LineFile,
    check_new_recording,
    frame_line,
    label_line,
    refuse_existing,
)

_JOIN_SECONDS = MAX_GAP_SECONDS + 1  # so that a fall in time still restarts a reader's clock


class Recorder:
    """Each frame and label is on disk as soon as it is known, so stopping it loses nothing."""

    def __init__(self, path: Path) -> None:
        check_new_recording(path)
        refuse_existing(labels_path(path))
        self.path = path
        self.frames = 0
        self._clock = Clock()
        self._last_t: float | None = None
        self._shift = 0.0

    @property
    def seconds(self) -> float:
        return self._clock.total

    async def run(
        self,
        frames: AsyncGenerator[Frame, None],
        prompter: Prompter | None = None,
        seconds: float | None = None,
    ) -> None:
        """Until the prompter is finished, `seconds` are recorded, or the frames end."""
        with ExitStack() as files:
            recording = files.enter_context(LineFile(self.path))
            labels = None
            async with aclosing(frames):
                async for t, bodies in frames:
                    frame = Frame(self._never_falling(t), bodies)
                    recording.write(frame_line(frame))
                    self.frames += 1
                    if prompter:
                        if labels is None:  # only now, so that no frame means no file at all
                            labels = files.enter_context(LineFile(labels_path(self.path)))
                            labels.write(label_line(None))
                        if span := prompter.push(frame):
                            labels.write(label_line(span))
                        if prompter.finished:
                            return
                    if seconds and self.seconds > seconds - 1e-6:
                        return

    def _never_falling(self, t: float) -> float:
        """Labels need each time to come once, so after a fall the recording's time goes on."""
        restarted = self._clock.advance(t) is Tick.RESTARTED
        if restarted and self._last_t is not None and t + self._shift < self._last_t:
            self._shift = self._last_t + _JOIN_SECONDS - t
        self._last_t = round(t + self._shift, 6) if self._shift else t
        return self._last_t
