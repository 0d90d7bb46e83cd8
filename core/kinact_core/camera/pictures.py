"""Pictures from a video or from a JPEG, upright and of a size that the estimator likes."""

import math
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from kinact_core.camera.blazepose import Picture
from kinact_core.protocol.errors import BadMessage, BadRecording, TooLarge

MAX_VIDEO_SIZE = (8192, 4352)  # 8K, or as many pixels in another shape
MAX_JPEG_SIZE = (1920, 1920)
_LONGEST_SIDE_PIXELS = 1280  # a larger picture is shrunk, since the networks see 256 of them
_PICTURES_PER_SECOND = 30  # a faster video is thinned to this
_SLOT_TOLERANCE = 0.1  # of the time between two such pictures
_DEFAULT_FPS = 30
_CUT_SHORT_SECONDS = 1.0  # less than the file says that it has
# An upload must not make FFmpeg open a playlist, and by way of that other files or the network.
_CONTAINERS = {"format_whitelist": "mov,avi,matroska,asf", "protocol_whitelist": "file"}


class Video:
    """An open video file. `fps` replaces its clock, as for a clip in slow motion."""

    def __init__(self, container: InputContainer, fps: float | None) -> None:
        streams = [each for each in container.streams.video if not _is_cover(each)]
        if not streams:
            raise BadRecording("it has no video; it may be sound alone")
        self._container, self._stream, self._fps = container, streams[0], fps
        codec = self._stream.codec_context
        if codec is None:
            raise BadRecording("its video is in a codec that is not known; save it as H.264")
        if codec.width * codec.height > math.prod(MAX_VIDEO_SIZE):
            raise _too_large(codec.width, codec.height)
        codec.options = _pixel_limit(MAX_VIDEO_SIZE)
        self._read_until = 0.0  # the end of its last picture or sound, on the file's clock
        self.damage: str | None = None  # known once all pictures have been read

    @property
    def seconds(self) -> float:
        """As the file says, or 0 if it does not."""
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return (self._container.duration or 0) / av.time_base

    def pictures(self) -> Iterator[tuple[float, Picture]]:
        """Each with its time in seconds from the first."""
        pixel_shape = float(self._stream.sample_aspect_ratio or 1)
        last_slot = -1
        for t, frame in self._timed_frames():
            slot = math.floor(t * _PICTURES_PER_SECOND + _SLOT_TOLERANCE)
            if slot > last_slot:
                last_slot = slot
                yield round(t, 6), _upright(_shrunk(frame, pixel_shape), frame)

    def _timed_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        first_time, t = None, 0.0
        for index, frame in enumerate(self._frames()):
            time = index / _DEFAULT_FPS if frame.time is None else frame.time
            first_time = time if first_time is None else first_time
            t = time - first_time
            yield (index / self._fps if self._fps else t), frame
        if first_time is None:
            raise BadRecording("the video is damaged: none of its pictures can be decoded")
        if self._read_until < self.seconds - _CUT_SHORT_SECONDS:
            self.damage = f"the video is damaged: it breaks off at {t:.1f} of {self.seconds:.1f} s"

    def _frames(self) -> Iterator[av.VideoFrame]:
        """Damaged pictures are left out, or patched up by the decoder."""
        # An AVI has times for its packets alone, and a codec may store its pictures out of order.
        is_avi = self._container.format.name == "avi"
        packet_times: deque[int] = deque()
        try:
            for packet in self._packets():
                if is_avi and packet.dts is not None:
                    packet_times.append(packet.dts)
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    frames = []
                    self._note_damage()
                if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                    self._note_damage()
                for frame in frames:
                    if packet_times:
                        frame.pts = packet_times.popleft()
                    yield frame
        except av.FFmpegError:
            self._note_damage()

    def _packets(self) -> Iterator[av.Packet[Any]]:
        """Those of the pictures. The length that a file gives may be that of its longer sound."""
        for packet in self._container.demux():
            if packet.pts is not None and packet.time_base:
                end = (packet.pts + (packet.duration or 0)) * packet.time_base
                self._read_until = max(self._read_until, float(end))
            if packet.stream is self._stream:
                yield packet

    def _note_damage(self) -> None:
        self.damage = "the video is damaged: some of its pictures could not be decoded"


def open_container(path: Path) -> InputContainer:
    try:
        return av.open(
            path,
            container_options=_CONTAINERS,
            options=_pixel_limit(MAX_VIDEO_SIZE),
        )
    except av.FFmpegError:
        raise BadRecording(
            "the video is damaged, or was not saved or copied to its end: it cannot be opened"
        ) from None


def decode_jpeg(content: bytes) -> Picture:
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = _pixel_limit(MAX_JPEG_SIZE)
    try:
        [frame] = decoder.decode(av.Packet(content))
    except (av.FFmpegError, ValueError):
        width, height = MAX_JPEG_SIZE
        raise BadMessage(f"picture: expected a JPEG of up to {width} × {height} pixels") from None
    return _shrunk(frame, pixel_shape=1)


def _is_cover(stream: VideoStream) -> bool:
    return bool(stream.disposition & av.stream.Disposition.attached_pic)


def _pixel_limit(size: tuple[int, int]) -> dict[str, Any]:
    """With this option, FFmpeg refuses a larger picture before it takes memory for it."""
    return {"max_pixels": str(math.prod(size))}


def _too_large(width: int, height: int) -> TooLarge:
    most = " × ".join(map(str, MAX_VIDEO_SIZE))
    return TooLarge(f"its pictures are {width} × {height} pixels, over the limit of {most}")


def _shrunk(frame: av.VideoFrame, pixel_shape: float) -> Picture:
    """`pixel_shape` is a pixel's width over its height. Camcorders' are not square."""
    width, height = frame.width * pixel_shape, frame.height
    scale = min(1, _LONGEST_SIDE_PIXELS / max(width, height))
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(frame.reformat(*size, "rgb24", threads=1).to_ndarray(), np.uint8)


def _upright(picture: Picture, frame: av.VideoFrame) -> Picture:
    """A phone stores its sensor's pictures, and a matrix that turns or flips them for display."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return picture
    x_from_x, y_from_x, _, x_from_y, y_from_y = np.frombuffer(bytes(matrix), np.int32)[:5]
    if abs(x_from_y) > abs(x_from_x):
        picture, rightwards, downwards = picture.swapaxes(0, 1), x_from_y, y_from_x
    else:
        rightwards, downwards = x_from_x, y_from_y
    flipped_axes = tuple(axis for axis, way in enumerate((downwards, rightwards)) if way < 0)
    return np.ascontiguousarray(np.flip(picture, flipped_axes))
