import dataclasses

import numpy as np
import pytest

import kinact
from kinact_core.recordings.labels import read_labels
from kinact_core.recordings.writing import write_frames
from kinact_core.simulation.person import SimulatedPerson
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.recognition.offline import detect
from kinact_models.store.model_file import load_model, save_model
from kinact_training.data.folder import read_data_folder
from kinact_training.data.segments import cut_segments
from kinact_training.form.__main__ import main as learn_anew
from kinact_training.form.learning import with_form
from kinact_training.recipe import Recipe
from support import simulate
from training_support import clip_folder, clips

RAISE = "shoulder_abduction_right"
ONE_UPDATE = "[schedule]\nupdates = 1\nstreams = 2\nset_aside = 0\n"


@pytest.mark.parametrize(
    ("action", "angle"),
    [
        ("raise", "shoulder_right"),
        ("elbow_flexion_left", "elbow_left"),
        ("t_pose", "shoulder_both"),
        ("lean_aside", "trunk_side"),
        ("side_tap_left", "leg_out_left"),
    ],
)
def test_an_action_gets_the_angle_that_it_moves(engine, action, angle):
    model = with_form(engine.model, cut_segments(clips([action], range(3))), Recipe())
    assert model.config.form[action].angle == angle


def test_training_stores_the_form_and_an_addition_keeps_the_old_ones(tmp_path, engine):
    data = clip_folder(tmp_path / "data", clips(["raise"], range(2)))
    (recipe := tmp_path / "short.toml").write_text(
        ONE_UPDATE + '[form.angles]\nraise = "elbow_right"'
    )
    trained = kinact.train(data, tmp_path / "m.safetensors", add_to="exercise", recipe=recipe)
    form = dict(load_model(trained.path).config.form)
    assert form.pop("raise").angle == "elbow_right"
    assert form == engine.model.config.form

    recipe.write_text('[form.angles]\nraise = "armpit"')
    with pytest.raises(kinact.KinactError, match="'armpit' is none of shoulder_left"):
        kinact.train(data, tmp_path / "n.safetensors", recipe=recipe)


def test_ones_own_takes_become_the_standard_of_a_stored_model(tmp_path, engine):
    """The simulated person stops at the shoulder, and the shipped model's people went overhead."""
    save_model(engine.model, path := tmp_path / "mine.safetensors")
    learn_anew(clip_folder(tmp_path / "data", clips([RAISE], range(5))), path)
    frames = simulate([1.0, RAISE, 1.0], seed=9)
    shipped, own = (
        detect(each, frames)["events"][0]["measures"]["quality"]
        for each in (engine, CpuEngine(load_model(path)))
    )
    assert shipped < 0.7 < own


def test_takes_that_are_marked_incorrect_teach_what_matters(tmp_path, engine):
    """Here a raise is correct only with a hold."""
    person = SimulatedPerson(glitches_per_minute=0)
    write_frames(tmp_path / "a.jsonl", person.perform([1.0, RAISE, 1.0, (RAISE, 2.0)] * 6))
    rows = [
        f"{start},{end},{RAISE},{'yes' if 'hold' in label else 0}"
        for start, end, label, *_ in person.spans
    ]
    (tmp_path / "a.labels.csv").write_text("\n".join(["start,end,label,Correct", *rows]))
    assert [span.correct for span in read_labels(tmp_path / "a.labels.csv")] == [False, True] * 6

    segments = cut_segments(read_data_folder(tmp_path))
    unmarked = [dataclasses.replace(segment, correct=None) for segment in segments]
    frames = simulate([1.0, RAISE, 1.0, (RAISE, 2.0), 1.0], glitches_per_minute=0)

    def gain_by_holding(takes):
        model = with_form(engine.model, takes, Recipe())
        events = detect(CpuEngine(model), frames)["events"]
        return np.diff([event["measures"]["quality"] for event in events]).item()

    assert gain_by_holding(segments) > 0.2 > abs(gain_by_holding(unmarked))
