"""Videos as phones, screen recorders and broken copies leave them."""

import av
import numpy as np
import pytest

from kinact_core.camera.pictures import Video, open_container
from kinact_core.protocol.errors import BadRecording, TooLarge
from kinact_core.recordings.reading import read_frames
from support import kinact
from videos import write_video

ONE = 1 << 16
# What is stored, by what is shown; and the matrix that FFmpeg's display.h gives for that.
TURNS = {
    "upright": (lambda shown: shown, (1, 0, 0, 1)),
    "portrait": (np.rot90, (0, 1, -1, 0)),
    "upside down": (lambda shown: np.rot90(shown, 2), (-1, 0, 0, -1)),
    "portrait, the other way": (lambda shown: np.rot90(shown, 3), (0, -1, 1, 0)),
    "flipped": (np.fliplr, (-1, 0, 0, 1)),
}


def marked(rows=96, columns=64):
    picture = np.zeros((rows, columns, 3), np.uint8)
    picture[: rows // 2, : columns // 2, 0] = 255
    picture[: rows // 2, columns // 2 :, 1] = 255
    return picture


def noise(count):
    rng = np.random.default_rng(0)
    return [(n / 10, rng.integers(0, 256, (64, 64, 3), np.uint8)) for n in range(count)]


def silence(stream, seconds):
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    return [*stream.encode(frame), *stream.encode(None)]


def read(path, fps=None):
    with open_container(path) as container:
        video = Video(container, fps)
        return list(video.pictures()), video.damage


@pytest.mark.parametrize("turn", TURNS)
def test_a_phones_pictures_come_upright(tmp_path, turn):
    stored, (a, b, c, d) = TURNS[turn]
    matrix = [a * ONE, b * ONE, 0, c * ONE, d * ONE, 0, 0, 0, 1 << 30]
    path = write_video(tmp_path / "phone.mov", [(0, stored(marked()))], matrix=matrix)
    [(_, picture)], _ = read(path)
    assert np.abs(picture.astype(int) - marked()).mean() < 5


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv"])
def test_uneven_times_are_kept_from_zero(tmp_path, name):
    times = [0, 0.04, 0.2, 0.25, 0.9, 1.0]
    path = write_video(tmp_path / name, [(5 + t, marked()) for t in times])
    pictures, damage = read(path)
    assert ([t for t, _ in pictures], damage) == (pytest.approx(times), None)


def test_an_avi_whose_pictures_are_stored_out_of_order_has_them_all_in_time(tmp_path):
    with av.open(tmp_path / "camcorder.avi", "w") as container:
        stream = container.add_stream("libx264", rate=25, options={"bf": "3", "b_strategy": "0"})
        stream.cctx.width = stream.cctx.height = 64
        for grey in range(0, 200, 10):
            picture = np.full((64, 64, 3), grey, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode(None))
    pictures, damage = read(tmp_path / "camcorder.avi")
    assert [t for t, _ in pictures] == pytest.approx(np.arange(20) / 25)
    assert [picture.mean() for _, picture in pictures] == pytest.approx(range(0, 200, 10), abs=4)
    assert damage is None


def test_sound_that_outlasts_the_pictures_is_no_damage(tmp_path):
    with av.open(tmp_path / "screen.mkv", "w") as container:
        video, sound = container.add_stream("libx264"), container.add_stream("aac", rate=8000)
        video.cctx.height, video.cctx.width = marked().shape[:2]
        picture = av.VideoFrame.from_ndarray(marked(), format="rgb24")
        container.mux([*video.encode(picture), *video.encode(None), *silence(sound, seconds=3)])
    pictures, damage = read(tmp_path / "screen.mkv")
    assert (len(pictures), damage) == (1, None)


def test_a_fast_video_is_thinned_and_slow_motion_gets_its_real_time(tmp_path):
    path = write_video(tmp_path / "fast.mp4", [(n / 120, marked()) for n in range(120)])
    assert len(read(path)[0]) == 30
    assert read(path, fps=240)[0][-1][0] == pytest.approx(0.5, abs=0.04)


def test_a_large_picture_is_shrunk_and_a_huge_one_refused(tmp_path):
    large = write_video(tmp_path / "4k.mp4", [(0, marked(2160, 3840))])
    assert read(large)[0][0][1].shape == (720, 1280, 3)
    huge = write_video(tmp_path / "huge.mp4", [(0, marked(4400, 8200))])
    with pytest.raises(TooLarge, match="8200 × 4400 pixels, over the limit of 8192 × 4352"):
        read(huge)


def test_a_video_that_breaks_off_gives_what_it_has_and_says_so(tmp_path):
    whole = write_video(tmp_path / "whole.mkv", noise(60)).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    pictures, damage = read(tmp_path / "cut.mkv")
    assert 20 < len(pictures) < 40
    assert "the video is damaged: it breaks off at 2." in damage


def test_a_video_that_cannot_be_opened_gets_one_clear_line(tmp_path):
    whole = write_video(tmp_path / "whole.mp4", noise(10)).read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    done = kinact("inspect", tmp_path / "cut.mp4")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "cut.mp4: the video is damaged, or was not saved or copied to its end" in done.stderr


def test_sound_alone_is_named(tmp_path):
    with av.open(tmp_path / "voice.m4a", "w") as container:
        container.mux(silence(container.add_stream("aac", rate=8000), seconds=1))
    with pytest.raises(BadRecording, match="it has no video"):
        list(read_frames(tmp_path / "voice.m4a"))


def test_a_playlist_does_not_open_another_file(tmp_path):
    write_video(tmp_path / "private.mp4", noise(3))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(BadRecording, match="cannot be opened"):
        read(tmp_path / "list.mp4")
