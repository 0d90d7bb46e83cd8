import resource
import subprocess

import numpy as np
import pytest

from kinact_core.protocol.frames import Body, Frame
from kinact_core.recorder.prompter import Prompter
from kinact_core.recordings.labels import Span, labels_path, read_labels
from kinact_core.recordings.reading import read_frames
from kinact_core.recordings.writing import label_line
from kinact_core.simulation.person import SimulatedPerson
from kinact_core.skeleton.joints import JOINTS
from support import KINACT, eventually, kinact, renamed, simulate, together


def prompted(frames, reps, longest=40):
    said = []
    prompter = Prompter("act", reps, longest, said.append)
    for frame in frames:
        prompter.push(frame)
    return prompter, said


def assert_close(spans, truth):
    assert len(spans) == len(truth)
    for got, wanted in zip(spans, truth, strict=True):
        assert (got.start, got.end) == pytest.approx((wanted.start, wanted.end), abs=0.35)


def recorder(server, out, *arguments, **options):
    """`kinact record` of the stream that is named after the file."""
    command = [KINACT, "record", out, "--server", server.url, "--stream", out.stem, *arguments]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize(
    "action", ["elbow_flexion_left", "shoulder_forward_elevation", "side_tap_left"]
)
def test_each_repetition_is_trimmed_to_its_movement_despite_glitches(action):
    person = SimulatedPerson(2)
    prompter, said = prompted(person.perform([6.0, *[action, 3.0] * 5]), 5)
    assert_close(prompter.spans, person.spans)
    assert prompter.finished
    assert [text.strip() for text in said[1:6]] == ["4", "3", "2", "1", "Go: act, 1 of 5"]


def test_a_held_pose_stays_whole():
    person = SimulatedPerson(glitches_per_minute=0)
    frames = list(person.perform([6.0, "shoulder_abduction_left", 3.0]))
    [span] = person.spans
    top = round(15 * (span.start + span.end))
    held = [
        Frame(at / 30, f.bodies)
        for at, f in enumerate(frames[:top] + frames[top : top + 1] * 600 + frames[top:])
    ]
    assert_close(prompted(held, 1)[0].spans, [span._replace(end=span.end + 20)])


def test_an_action_that_does_not_come_back_ends_with_its_movement():
    frames = simulate([20.0], glitches_per_minute=0)
    for t, [body] in frames:
        body.joints[:, 0] += 0.5 * np.clip(t - 6, 0, 1)
    assert_close(prompted(frames, 1, longest=4)[0].spans, [Span(6, 7, "")])


def test_a_small_movement_of_one_joint_counts():
    frames = simulate([12.0], glitches_per_minute=0)
    for t, [body] in frames:
        body.joints[JOINTS.index("FootLeft"), 1] += 0.1 * np.sin(
            np.pi * np.clip((t - 6) / 1.5, 0, 1)
        )
    assert_close(prompted(frames, 1)[0].spans, [Span(6, 7.5, "")])


def test_the_performer_is_followed_past_furniture_bystanders_and_a_new_id():
    person = SimulatedPerson(body="me")
    mine = list(person.perform([6.0, *["elbow_flexion_left", 3.0] * 3]))
    bystander = simulate([10.0, "clap", "squat", 20.0], 1, body="other", position=(1.5, 0, 3))
    chair = [Frame(t, [Body("chair", mine[0].bodies[0].joints - 1)]) for t, _ in mine]
    prompter, _ = prompted(together(chair, bystander, mine[:380] + renamed(mine[380:], "again")), 3)
    assert_close(prompter.spans, person.spans)
    assert [span.body for span in prompter.spans] == ["me", "again", "again"]


def send_when_watched(server, http, name, frames):
    def watched():
        return any(
            s["name"] == name and s["watchers"] for s in http.get("/v1/streams").json()["streams"]
        )

    def later():
        eventually(watched)
        yield from frames

    server.stream(name, later())


def test_a_stream_is_recorded_with_its_rests_and_labels(server, http, tmp_path):
    person, out = SimulatedPerson(), tmp_path / "waves.jsonl"
    frames = list(person.perform([6.0, *["shoulder_flexion_left", 3.0] * 2, 5.0]))
    with recorder(server, out, "--label", "=wave, left", "--reps", "2") as process:
        send_when_watched(server, http, "waves", frames)
        assert "2 of 2 repetitions" in process.communicate(timeout=60)[0]
    spans, recorded = read_labels(labels_path(out)), list(read_frames(out))
    assert_close(spans, person.spans)
    assert {span[2:4] for span in spans} == {("=wave, left", "simulated")}
    assert ',"\'=wave, left",' in labels_path(out).read_text()
    np.testing.assert_equal(recorded, frames[: len(recorded)])
    assert recorded[-1].t == pytest.approx(spans[-1].end + 2, abs=0.05)


def test_a_full_disk_leaves_a_readable_file(server, http, frames, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    out = tmp_path / "full.jsonl"
    with recorder(server, out, preexec_fn=small_disk) as process:
        send_when_watched(server, http, "full", frames)
        printed, errors = process.communicate(timeout=60)
    assert (process.returncode, "File too large" in errors) == (1, True)
    assert f"{len(list(read_frames(out)))} frames" in printed


@pytest.mark.parametrize("existing", ["a.jsonl", "a.labels.csv"])
def test_nothing_is_overwritten(tmp_path, existing):
    (tmp_path / existing).write_text("precious")
    result = kinact("record", tmp_path / "a.jsonl", "--label", "wave", "--server", "127.0.0.1:1")
    assert "exists" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("saved", ["72057594037928243", "7,20576E+16", "72057594037928200"])
def test_a_body_id_is_matched_after_a_spreadsheet_has_rounded_it(tmp_path, saved):
    (path := tmp_path / "a.labels.csv").write_text(
        label_line(None) + label_line(Span(0, 1, "a", saved))
    )
    [span] = read_labels(path)
    assert span.is_of("72057594037928243")
    assert not span.is_of("12")
