"""Videos in a data folder."""

import shutil
import sys

import pytest

from kinact_core.camera import extra
from kinact_core.camera.kept import kept_beside
from kinact_core.protocol.errors import BadRecording
from kinact_core.recordings.folders import recordings_in
from kinact_core.recordings.formats.video import MIRRORED
from kinact_training.data.folder import read_data_folder
from kinact_training.data.segments import by_action, cut_segments
from videos import pictures_of, write_video


@pytest.fixture(scope="module")
def clip(videos, tmp_path_factory):
    pictures = pictures_of(videos / "side_raise_both.mp4", fps=8)
    return write_video(tmp_path_factory.mktemp("clip") / "clip.mp4", pictures)


def put(source, folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, folder / name)


def without_the_extra(monkeypatch):
    monkeypatch.setattr(extra, "_MODULES", ("a_module_that_is_not_installed",))


def test_skeletons_are_extracted_once_and_again_when_the_reading_changes(
    clip, tmp_path, monkeypatch
):
    put(clip, tmp_path, "raise/a [1].MP4", "raise/b.mov")
    takes = by_action(cut_segments(read_data_folder(tmp_path)))
    assert [take.file for take in takes["raise"]] == ["raise/a [1].MP4", "raise/b.mov"]
    [first] = kept_beside(tmp_path / "raise/a [1].MP4")
    read_data_folder(tmp_path, MIRRORED)
    [second] = kept_beside(tmp_path / "raise/a [1].MP4")
    assert second != first

    without_the_extra(monkeypatch)
    assert len(cut_segments(read_data_folder(tmp_path, MIRRORED))) == 2


def test_videos_that_lie_around_are_named_and_change_nothing(clip, recording, tmp_path):
    put(recording, tmp_path, "monday.jsonl", "wave/1.jsonl")
    (tmp_path / "monday.labels.csv").write_text("start,end,label\n1,3,curl\n")
    before = [(each.name, each.label) for each in read_data_folder(tmp_path)]
    reasons = {
        "monday.mp4": "it lies beside its recording, monday.jsonl",
        "wave/1.avi": "it lies beside its recording, 1.jsonl",
        "promo.mp4": "it has no label",
        "Videos/a.mp4": "it has no label",
        "Videos/b.mp4": "it has no label",
        "phone/monday.mov": "it is named like monday.jsonl",
        "howto/demo.mp4": "it would be the only take of 'howto'",
        "wave/broken.mp4": "the video is damaged",
    }
    put(clip, tmp_path, *reasons, "wave/IMG_0001.HEIC", "wave/IMG_0002.AAE")
    (tmp_path / "wave/broken.mp4").write_bytes(clip.read_bytes()[:2000])
    said = []
    after = read_data_folder(tmp_path, on_warning=said.append)
    assert [(each.name, each.label) for each in after] == before
    assert len(said) == len(reasons)
    for name, reason in reasons.items():
        assert any(f"{name} is passed over: {reason}" in line for line in said)
    assert not list(tmp_path.rglob("*.poses.jsonl"))


def test_without_the_extra_a_folders_recordings_are_still_read(
    clip, recording, tmp_path, monkeypatch
):
    without_the_extra(monkeypatch)
    put(clip, tmp_path, "wave/2.mp4", "wave/3.mp4")
    with pytest.raises(BadRecording, match=r'pip install "\.\[camera\]"'):
        read_data_folder(tmp_path)

    put(recording, tmp_path, "wave/1.jsonl")
    said = []
    assert len(read_data_folder(tmp_path, on_warning=said.append)) == 1
    assert recordings_in(tmp_path, said.append) == [tmp_path / "wave/1.jsonl"]
    assert ['the extra "camera"' in line for line in said] == [True] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache")
def test_with_no_network_the_weights_are_asked_for_once_and_the_recordings_read(
    clip, recording, tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    put(recording, tmp_path, "wave/1.jsonl")
    put(clip, tmp_path, "wave/2.mp4", "wave/3.mp4", "wave/4.mp4")
    said = []
    assert len(read_data_folder(tmp_path, on_warning=said.append)) == 1
    assert ["could not be fetched" in line for line in said] == [True] * 3
    assert capfd.readouterr().err.count("Fetching") == 1
