"""The studio's routes: who gets in, and what becomes of the folder."""

import csv
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.studio import TOKEN
from kinact_core.protocol.errors import BadRequest
from kinact_core.recordings.labels import read_labels
from kinact_core.recordings.writing import write_frames
from kinact_server.studio.data.folder import DataFolder, file_stem
from kinact_server.studio.data.proposing import Take
from kinact_server.studio.live.corrections import of_missed_action
from kinact_training.data.folder import read_data_folder
from studio_support import play, write_take
from support import Server, eventually, refusal, simulate, together
from videos import pictures_of, write_video


def test_it_needs_its_token_and_admits_only_its_own_page(studio):
    for path in "/studio/api/folder", "/studio/api/playback?name=a", "/v1/streams":
        assert studio.request("GET", path).status_code == 401
    assert studio.request("GET", "/studio").headers["X-Frame-Options"] == "DENY"
    assert studio.http.get("folder", headers={"Origin": studio.url}).status_code == 200
    for origin in "http://localhost:3000", "http://127.0.0.1:1", "https://game.example", "null":
        assert studio.http.get("folder", headers={"Origin": origin}).status_code == 403
    watch = f"default/watch?token={TOKEN}"
    assert refusal(studio, watch, origin="http://localhost:3000")["code"] == "forbidden"


def test_it_makes_its_own_token_and_a_plain_server_has_none_of_its_routes(tmp_path, http):
    with Server(tmp_path / "new", "--no-browser", command="studio") as own:
        token = own.link.partition("#token=")[2]
        assert own.request("GET", f"/studio/api/folder?token={token}").json()["recordings"] == []
        assert own.request("GET", "/studio/api/folder").status_code == 401
    for path in "/studio", "/studio/page/main.js", "/studio/api/folder", "/studio/api/status":
        assert http.get(path).status_code == 404


@given(name=st.text() | st.lists(st.sampled_from([*"./\\:aC", "..", "con", "out"])).map("".join))
def test_no_name_leads_out_of_the_folder_or_into_a_hidden_one(tmp_path_factory, name):
    folder = DataFolder(tmp_path_factory.mktemp("names") / "data")
    (folder.root / "out").symlink_to(folder.root.parent)
    assert folder.new_path(f"{file_stem(name)}.jsonl").parent == folder.root
    try:
        path = folder.new_path(name)
    except BadRequest:
        return
    assert not any(part.startswith(".") for part in path.resolve().relative_to(folder.root).parts)


@pytest.mark.parametrize("name", ["../a.jsonl", "/a.jsonl", "link/a.jsonl", ".studio/a.jsonl"])
def test_each_route_refuses_a_name_from_outside(studio, recording, name):
    (studio.folder / "link").symlink_to(studio.folder.parent)
    (outside := studio.folder.parent / "a.jsonl").write_bytes(recording.read_bytes())
    replies = [
        studio.http.get("playback", params={"name": name}),
        studio.http.get("proposals", params={"name": name}),
        studio.http.post("labels", params={"name": name}, json={}),
        studio.http.post("files", params={"name": name}, content=recording.read_bytes()),
        studio.http.post("files/labels", params={"name": name}, content="start,end,label"),
        studio.http.post("files/delete", params={"name": name}),
    ]
    assert {reply.json()["code"] for reply in replies} == {"bad_request"}
    assert set(studio.folder.parent.iterdir()) == {studio.folder, outside}


def test_an_edit_keeps_what_a_person_wrote_meanwhile_and_may_be_sent_twice(studio):
    write_take(studio.folder / "a.jsonl", [9.0])
    (labels := studio.folder / "A.LABELS.CSV").write_text("Start;End;Label;Correct\n1,5;2;up;1\n")
    [old] = studio.contents()["recordings"][0]["spans"]
    labels.write_text(labels.read_text() + "3;4;idle;\n5;6;down;0\n")
    edit = {"remove": [old], "add": [old | {"end": 2.5, "label": "=1+1"}]}
    for _ in range(2):
        studio.http.post("labels", params={"name": "a.jsonl"}, json=edit).raise_for_status()
    rows = csv.DictReader(labels.read_text().splitlines())
    assert [(row["end"], row["label"], row["correct"]) for row in rows] == [
        ("2.5", "'=1+1", "1"),
        ("4.0", "idle", ""),
        ("6.0", "down", "0"),
    ]
    assert read_labels(labels)[0].label == "=1+1"


def test_a_faulty_labels_file_is_named_and_never_overwritten(studio):
    write_take(studio.folder / "a.jsonl", [3.0])
    (labels := studio.folder / "a.labels.csv").write_text(text := "start,end,label\nsoon,2,up\n")
    assert studio.contents()["recordings"][0]["fault"].startswith("a.labels.csv: line 2")
    assert studio.http.post("labels", params={"name": "a.jsonl"}, json={}).status_code == 400
    assert labels.read_text() == text


def test_a_deleted_recording_comes_back_with_its_labels_though_its_name_was_taken(studio):
    spans = write_take(studio.folder / "a.jsonl", [1.0, "raise"], labelled=slice(None))
    deleted = studio.http.post("files/delete", params={"name": "a.jsonl"}).json()
    write_take(studio.folder / "a.jsonl", [1.0])
    assert studio.contents()["trash"] == [deleted]
    assert [example.name for example in read_data_folder(studio.folder)] == ["a.jsonl"]
    assert studio.http.post(f"trash/{deleted['id']}/restore").json() == {"name": "a-2.jsonl"}
    assert read_labels(studio.folder / "a-2.labels.csv") == spans
    assert studio.contents()["trash"] == []


def test_a_new_recording_does_not_take_the_name_of_a_deleted_one(studio, recording):
    write_take(studio.folder / "day" / "a.jsonl", [1.0])
    deleted = studio.http.post("files/delete?name=day/a.jsonl").json()
    added = studio.http.post("files?name=day/a.jsonl", content=recording.read_bytes())
    assert added.json() == {"name": "day/a-2.jsonl"}
    assert studio.http.post(f"trash/{deleted['id']}/restore").json() == {"name": "day/a.jsonl"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such names")
@pytest.mark.parametrize(
    "name", ["12:30.jsonl", 'a "b"?.jsonl', "aux.jsonl", "Dr. X./[ü] #1.jsonl"]
)
def test_a_file_that_a_person_named_oddly_is_opened_labelled_and_deleted(studio, name):
    write_take(studio.folder / name, [1.0])
    studio.http.get("playback", params={"name": name}).raise_for_status()
    edit = {"add": [{"start": 0, "end": 1, "label": "up"}]}
    studio.http.post("labels", params={"name": name}, json=edit).raise_for_status()
    deleted = studio.http.post("files/delete", params={"name": name}).json()
    assert studio.http.post(f"trash/{deleted['id']}/restore").json() == {"name": name}
    assert len(studio.contents()["recordings"][0]["spans"]) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="others have no such names")
def test_a_name_that_is_not_utf_8_is_named(studio):
    (studio.folder / os.fsdecode(b"caf\xe9.jsonl")).touch()
    assert studio.contents()["message"] == "the name of caf?.jsonl is not UTF-8; rename that file"


def test_a_missed_action_is_found_however_its_example_is_spelt(tmp_path):
    [span] = write_take(tmp_path / "a.jsonl", [1.0, "raise", 1.0])
    example = Take(tmp_path / "a.jsonl", span._replace(label="Hand up"))
    assert of_missed_action(simulate([2.0, "raise", 2.0], seed=1), [], "hand_up", [example]).span


def test_a_recording_is_an_ordinary_one_and_one_with_no_take_teaches_nothing(studio):
    def record(script, **request):
        with studio.sender() as sender:
            sender.recv()
            studio.http.post("recording", json={"stream": "default"} | request).raise_for_status()
            play(sender, simulate(script), speed=40)
        eventually(lambda: not studio.status()["recording"]["running"])
        return studio.status()["recording"]

    action = {"kind": "action", "label": "../Up", "repetitions": 1, "person": "Ann"}
    assert record([2.0], **action)["error"] == "the stream 'default' ended"
    assert record([6.0, "raise", 3.0], **action)["takes"] == 1
    record([3.0], kind="idle", seconds=2)
    examples = read_data_folder(studio.folder)
    assert [(e.name, e.label, [span.label for span in e.spans], e.person) for e in examples] == [
        ("idle/other.jsonl", "idle", [], None),
        ("up-2.jsonl", None, ["../Up"], "Ann"),
    ]


def test_a_models_events_are_proposed_for_each_body_where_nothing_is_marked(studio, frames):
    other = simulate([2.0, "side_tap_left", 9.0], body="b", position=(1.2, 0, 3))
    write_frames(studio.folder / "two.jsonl", together(frames, other))
    query = {"name": "two.jsonl", "model": "exercise"}
    first, *rest = studio.http.get("proposals", params=query).json()
    assert [(each["label"], each["body"] == "b") for each in rest] == [
        ("elbow_flexion_left", False),
        ("shoulder_abduction_right", False),
        ("side_tap_left", True),
    ]
    studio.http.post("labels", params=query, json={"add": [first]})
    assert studio.http.get("proposals", params=query).json() == rest


def test_a_dropped_video_keeps_its_skeletons_beside_it_also_in_the_trash(studio, videos, tmp_path):
    write_video(tmp_path / "squat.mp4", pictures_of(videos / "squat.mp4", 0, 1))
    studio.http.post("files?name=squat.mp4", content=(tmp_path / "squat.mp4").read_bytes())
    [kept] = studio.folder.glob("squat.mp4.*.poses.jsonl")
    assert [each["name"] for each in studio.contents()["recordings"]] == ["squat.mp4"]
    assert studio.http.get("playback?name=squat.mp4").status_code == 200
    deleted = studio.http.post("files/delete?name=squat.mp4").json()
    assert not kept.exists()
    studio.http.post(f"trash/{deleted['id']}/restore")
    assert kept.exists()
