from playwright.sync_api import expect

from kinact_core.recordings.labels import Span
from kinact_core.recordings.writing import label_line, write_frames
from kinact_core.simulation.person import SimulatedPerson
from kinact_training.data.examples import Example
from kinact_training.evaluation.outcomes import judge_all
from kinact_training.evaluation.report import render
from support import kinact, shifted, simulate

ODD = "<img src=x onerror=alert(1)>"


def test_the_report_shows_a_wrong_label_everywhere_and_keeps_names_as_text(tmp_path, page):
    (data := tmp_path / "data").mkdir()
    for seed, name in enumerate(["good", ODD]):
        person = SimulatedPerson(seed)
        script = [1.0, "side_tap_left", 1.0, "elbow_flexion_left", 1.0]
        write_frames(data / f"{name}.jsonl", person.perform(script))
        if name == ODD:
            person.spans[0] = person.spans[0]._replace(label="side_tap_right")
        (data / f"{name}.labels.csv").write_text("".join(map(label_line, [None, *person.spans])))
    result = kinact("evaluate", data, "--report", report := tmp_path / "out" / "report.html")
    assert result.returncode == 0, result.stderr

    page.goto(report.as_uri())
    expect(page.locator("dd")).to_contain_text(["75.0%", "0.750"])
    expect(page.locator("#trade-off circle")).to_have_count(8)
    expect(page.locator("#thresholds tr").nth(1).locator("td").last).to_have_text("75.0%")
    row = page.locator("#confusion tbody tr", has_text="side_tap_right")
    columns = page.locator("#confusion thead span").all_text_contents()
    assert row.locator("td").all_text_contents().index("1") == columns.index("side_tap_left")
    expect(page.locator("#curve text[fill]").last).to_have_text("75")
    expect(page.locator("summary b")).to_have_text([f"{ODD}.jsonl"])
    expect(page.locator(".bar.wrong")).to_have_text(["✕ side_tap_right", "✕ side_tap_left"])
    expect(page.locator("#files tbody th")).to_have_text([f"{ODD}.jsonl", "good.jsonl"])
    assert page.errors == []


def test_every_broken_off_repetition_is_found_in_every_file_and_minute(engine, page):
    whole = simulate([1.0, "shoulder_abduction_left", 1.0])
    raised = whole[: len(whole) * 9 // 20]
    frames = raised + shifted(raised, 200)
    spans = tuple(Span(t + 1, t + raised[-1].t, "shoulder_abduction_left") for t in (0, 200))
    examples = [Example(f"take {number}", lambda: frames, spans) for number in range(10)]
    outcomes = judge_all(engine, examples, cut_out=True, keep_readings=True)
    page.set_content(render(engine.model, "takes", outcomes))

    summaries = page.locator("summary", has_text="shoulder_abduction_left counted 0, labelled 2")
    expect(summaries).to_have_count(10)
    last = page.locator("details").last
    expect(last.locator("p")).to_contain_text("shoulder_abduction_left, broken off")
    expect(last.locator("figure .bar.wrong")).to_have_count(2)
