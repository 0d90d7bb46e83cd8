"""Videos for tests: the real clips' pictures, and files that are made of pictures."""

from fractions import Fraction

import av
import cv2

_TICKS_PER_SECOND = 1000


def pictures_of(path, start=0.0, end=float("inf"), fps=15):
    """Pairs of seconds from `start` and a picture, thinned to about `fps` to spare time."""
    pictures = []
    with av.open(path) as container:
        for frame in container.decode(video=0):
            t = frame.time - start
            if 0 <= t <= end - start and t * fps + 1e-3 >= len(pictures):
                pictures.append((t, frame.to_ndarray(format="rgb24")))
    return pictures


def write_video(path, pictures, codec="libx264", matrix=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, options={"preset": "ultrafast", "crf": "14"})
        stream.cctx.height, stream.cctx.width = pictures[0][1].shape[:2]
        stream.cctx.pix_fmt = "yuv420p"
        stream.cctx.time_base = Fraction(1, _TICKS_PER_SECOND)
        if matrix:
            stream.set_display_matrix(matrix)
        for t, picture in pictures:
            frame = av.VideoFrame.from_ndarray(picture.copy(), format="rgb24")
            frame.pts, frame.time_base = round(t * _TICKS_PER_SECOND), stream.cctx.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_fake_camera(path, pictures, fps):
    """The file that Chromium plays, over and over, with `--use-file-for-fake-video-capture`."""
    rows, columns = pictures[0].shape[:2]
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{columns} H{rows} F{fps}:1 Ip A1:1 C420jpeg\n".encode())
        for picture in pictures:
            file.write(b"FRAME\n" + cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).tobytes())
    return path


def fake_camera_options(path):
    return [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={path}",
    ]


def jpeg_of(picture):
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
