import json

import numpy as np
import pytest

from kinact_core.errors import BadRecording, BadRequest
from kinact_core.labels import Span, read_labels
from kinact_core.simulation import SimulatedPerson
from kinact_core.writing import label_line, write_frames
from kinact_training.data_folder import read_data_folder
from kinact_training.evaluation import evaluate
from kinact_training.exercise_data import exercise_examples
from kinact_training.recipe import Recipe, Schedule, load_recipe
from kinact_training.segments import cut_segments
from kinact_training.trainer import train
from support import kinact, simulate, together

ACTIONS = ("clap", "squat", "kick")
SPANS = [Span(0.5, 2.25, "wave"), Span(3.0, 4.0, "jump")]


def clip_folder(folder, seeds):
    for label in ACTIONS:
        (folder / label).mkdir(parents=True)
        for seed in seeds:
            write_frames(folder / label / f"{seed}.jsonl", simulate([label], seed))
    return folder


def test_a_folder_of_clips_trains_a_model_that_knows_other_people(tmp_path):
    (recipe := tmp_path / "quick.toml").write_text("[schedule]\nupdates = 150\nstreams = 24")
    model = tmp_path / "out" / "mine.safetensors"
    result = kinact(
        "train", clip_folder(tmp_path / "a", range(4)), "--out", model, "--recipe", recipe
    )
    assert result.returncode == 0, result.stderr
    assert list(model.parent.iterdir()) == [model]
    test = clip_folder(tmp_path / "b", range(10, 14))
    measures = json.loads(kinact("evaluate", test, "--model", model, "--json").stdout)
    assert measures["accuracy"] == 1
    assert measures["event_f1"] > 0.8


def test_training_repeats_with_a_seed_and_starts_from_a_model(tmp_path, engine):
    segments = cut_segments(read_data_folder(clip_folder(tmp_path, [0])))
    recipe = Recipe(schedule=Schedule(updates=2, streams=24, steps=8, learning_rate=1e-4))
    a, b, c = (train(segments, recipe, init=engine.model, seed=s).to_model("m") for s in (1, 1, 2))
    np.testing.assert_equal(a.weights, b.weights)
    assert (a.weights["head.weight"] != c.weights["head.weight"]).any()
    assert a.config.labels == ("idle", "clap", "kick", "squat")
    np.testing.assert_allclose(
        a.weights["head.weight"], engine.model.weights["head.weight"], atol=1e-3
    )


def test_a_labelled_recording_is_cut_into_its_actions_and_rests(tmp_path):
    person = SimulatedPerson()
    write_frames(tmp_path / "a.jsonl", person.perform([1.0, "side_tap_left", "side_tap_left", 2.0]))
    (a, b) = person.spans
    rows = f"start,end,label\n{a.start},{a.end},side_tap\n{b.start},{b.end},Side Tap\n"
    (tmp_path / "a.labels.csv").write_text(rows)
    segments = cut_segments(read_data_folder(tmp_path))
    assert [segment.label for segment in segments] == ["idle", "side_tap", "side_tap", "idle"]
    assert len(segments[0].poses) == 30


def test_evaluation_holds_a_label_to_its_body_and_its_time(tmp_path, engine):
    person = SimulatedPerson(body="a")
    bystander = simulate([9.0], 1, body="b", position=(1, 0, 3))
    write_frames(
        tmp_path / "x.jsonl", together(person.perform([1.0, "side_tap_left", 1.0]), bystander)
    )

    def f1(**changes):
        span = person.spans[0]._replace(**changes)
        (tmp_path / "x.labels.csv").write_text(label_line(None) + label_line(span))
        return evaluate(engine, read_data_folder(tmp_path))["event_f1"]

    assert (f1(), f1(body=None), f1(body="b")) == (1, 1, 0)
    for changes in {"body": "c"}, {"start": 50, "end": 52}:
        with pytest.raises(BadRecording, match="not in view"):
            f1(**changes)


def test_a_recording_that_lost_its_labels_is_not_taken_for_idle(tmp_path, frames):
    for name in "ab":
        write_frames(tmp_path / f"{name}.jsonl", frames[:3])
    (tmp_path / "a.labels.csv").write_text("start,end,label\n")
    with pytest.raises(BadRecording, match=r"b\.labels\.csv is missing"):
        read_data_folder(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n0.5,2.25,wave\n3,4,jump\n",
        "\ufeffMonday;;\r\n\r\nLabel;Start;END\r\njump;3;4\r\n;;\r\nwave;0,5;2,25\r\nIdle;2,25;3\r\n",
        'start\tend\tlabel\tbody\n"0.5"\t2.25\t wave \t\n3\t4\tjump',
    ],
)
def test_labels_read_the_same_however_they_were_saved(tmp_path, text):
    (path := tmp_path / "a.labels.csv").write_bytes(text.encode())
    assert read_labels(path) == SPANS


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,x,a", "end should be"),
        ("2,1,a", "not after"),
        ("1,2,", "label"),
        ("0,5,1,5,a", "5 cells"),
    ],
)
def test_a_bad_label_row_names_its_line(tmp_path, row, cause):
    (path := tmp_path / "a.labels.csv").write_text(f"start,end,label\n\n{row}\n")
    with pytest.raises(BadRecording, match=f"line 3.*{cause}"):
        read_labels(path)


def test_a_misspelt_recipe_field_is_named(tmp_path):
    (path := tmp_path / "r.toml").write_text("[schedule]\nupdate = 5")
    with pytest.raises(BadRequest, match=r"schedule\.update"):
        load_recipe(str(path))


def test_the_exercise_recipe_keeps_its_test_people_out_of_training(data):
    train_set, test_set = (exercise_examples(data, split) for split in ("train", "test"))
    assert not {e.person for e in train_set} & {e.person for e in test_set}
    takes = {path.stem for path in (data / "exercise_takes").glob("*.jsonl")}
    assert {example.name for example in test_set if example.spans} == takes
