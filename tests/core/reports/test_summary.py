"""The summary and the tables, through the command and through REST."""

import csv
import json

import pytest

import kinact
from kinact_core.recordings.writing import write_frames
from kinact_core.reports.summary import MAX_EVENTS, render
from kinact_core.reports.tables import EVENT_COLUMNS
from support import COUNTS, simulate
from support import kinact as command


@pytest.fixture(scope="module")
def events(recording):
    return kinact.detect(recording)["events"]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_and_the_server_make_the_same_page(recording, events, http, tmp_path):
    assert command("detect", recording, "--report", tmp_path / "a.html").returncode == 0
    reply = http.post("/v1/summary", json={"title": recording.name, "events": events})
    assert reply.json()["html"] == (tmp_path / "a.html").read_text(encoding="utf-8")


def test_whatever_a_user_wrote_stays_text(events):
    text = "<script>alert(1)</script>"
    measures = events[0]["measures"] | {"faults": [text], "angle": text}
    hostile = [
        events[0] | {"label": f"{text}_{side}", "measures": measures} for side in ("left", "right")
    ]
    page = render({"title": text, "notes": [text], "events": hostile})
    assert "Left against right" in page
    assert "<script" not in page.lower()


def test_people_are_kept_apart_and_a_broken_off_repetition_is_not_counted(events):
    others = [
        events[0] | {"person": 2, "label": "elbow_flexion_right"},
        events[0] | {"completed": False},
    ]
    del others[1]["measures"]
    page = render({"title": "", "events": events + others})
    assert '<th class="text">Elbow flexion left, person 1</th>\n<td>2</td>' in page
    assert "Broken off" in page
    assert "Not measured" in page
    assert "Left against right" not in page


@pytest.mark.parametrize(
    ("rest", "peak", "held", "faults"),
    [
        (10, 79.6, 1.96, []),  # which the page shows as 80° and 2.0 s
        (10, 79.4, 1.94, ["Short of target", "Short hold"]),
        (120, 80.4, 2, []),
        (120, 85, 2, ["Short of target"]),
    ],
)
def test_a_planned_repetition_is_judged_by_the_plan_as_shown(events, rest, peak, held, faults):
    measures = {"rest_degrees": rest, "peak_degrees": peak, "hold_seconds": held}
    measures |= {"quality": 0.17, "faults": ["small_range"]}
    event = events[0] | {"exercise": 0, "measures": events[0]["measures"] | measures}
    exercise = {"label": event["label"], "sets": 1, "repetitions": 1, "degrees": 80, "hold": 2}
    page = render({"title": "", "events": [event], "plan": [exercise]})
    assert f'<td class="text fault">{", ".join(faults)}</td>' in page
    assert "17%" not in page


def test_the_server_refuses_a_workout_that_is_wrong_or_too_large(http, events):
    def refusal(content):
        return http.post("/v1/summary", content=content).json()["message"]

    def workout(own):
        return json.dumps({"title": "", "events": own})

    assert "Invalid JSON" in refusal("{")
    assert "events[0].label" in refusal(workout([events[0] | {"label": None}]))
    not_finite = events[0]["measures"] | {"peak_degrees": float("inf")}
    assert "finite" in refusal(workout([events[0] | {"measures": not_finite}]))
    assert f"at most {MAX_EVENTS}" in refusal(workout(events[:1] * (MAX_EVENTS + 1)))
    assert "2 MiB" in refusal(workout(events[:1] * 10 * MAX_EVENTS))
    assert http.post("/v1/summary", content=workout(events[:1] * MAX_EVENTS)).is_success


def test_a_folders_events_are_one_table_which_is_no_recording_next_time(frames, events, tmp_path):
    write_frames(tmp_path / "=a.jsonl", frames)
    write_frames(tmp_path / "still.jsonl", simulate([1.0]))
    for _ in range(2):
        result = command("detect", ".", "--csv", "events.csv", cwd=tmp_path)
        assert (result.returncode, result.stderr) == (0, "")
    rows = rows_of(tmp_path / "events.csv")
    assert tuple(rows[0]) == EVENT_COLUMNS
    assert [(row["file"], row["label"], float(row["peak_degrees"])) for row in rows] == [
        ("'=a.jsonl", event["label"], event["measures"]["peak_degrees"]) for event in events
    ]


def test_steps_have_a_column_for_each_score_from_a_server_too(recording, server, tmp_path):
    options = "--csv", tmp_path / "steps.csv", "--steps", "--server", server.url, "--json"
    assert json.loads(command("detect", recording, *options).stdout)["counts"] == COUNTS
    predictions = kinact.detect(recording, include=["predictions"])["predictions"]
    rows = rows_of(tmp_path / "steps.csv")
    assert [(float(row["t"]), float(row["score_idle"])) for row in rows] == [
        (each["t"], each["scores"]["idle"]) for each in predictions
    ]


def test_no_other_file_is_overwritten(recording, tmp_path):
    (labels := tmp_path / "take.labels.csv").write_text("start,end,label\n")
    assert "exists" in command("detect", recording, "--csv", labels).stderr
    assert labels.read_text() == "start,end,label\n"
    assert "NAME.html" in command("detect", recording, "--report", recording).stderr
    assert (
        "one recording"
        in command("detect", recording, recording, "--report", tmp_path / "a.html").stderr
    )
