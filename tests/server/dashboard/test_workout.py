"""The workout page, in a real browser."""

import math
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import kinact
from support import Server, send, shifted, simulate, together
from support import kinact as command

LEFT, RIGHT = "shoulder_abduction_left", "shoulder_abduction_right"


def start(page, server, stream, plan, via=None):
    """Returns once the page watches the stream, which must have its sender."""
    page.goto(f"{(via or server).url}/workout?{plan}&{urlencode({'stream': stream})}")
    page.get_by_role("button", name="Start").click()
    server.wait_until(stream, watchers=1)


def performer(sender):
    """Each call sends that script, on a clock that goes on."""
    clock = [0.0]

    def perform(*script, frames=None):
        frames = shifted(frames or simulate(script, glitches_per_minute=0), clock[0])
        clock[0] = frames[-1].t + 1 / 30
        send(sender, frames)

    return perform


def keep_in_view(perform, page, cue):
    """The page says "Step into view" as soon as the frames stop."""
    for _ in range(100):
        perform(0.2)
        if page.locator("#cue").inner_text() == cue:
            return
        page.wait_for_timeout(100)
    pytest.fail(f"the cue is {page.locator('#cue').inner_text()!r}")


def cells(table):
    return [row.locator("th, td").all_inner_texts() for row in table.locator("tbody tr").all()]


def test_a_replayed_take_is_a_whole_workout_with_the_summary_of_detect(
    server, page, data, tmp_path
):
    take = data / "exercise_takes" / "102_18_4_13_2_stand.jsonl"  # seven right, then six left
    page.goto(f"{server.url}/?stream=whole")
    page.get_by_role("link", name="Workout").click()
    page.get_by_role("button", name="Add an exercise").click()
    for at, (label, sets, repetitions) in enumerate([(RIGHT, 1, 7), (LEFT, 2, 3)]):
        line = page.locator(".line").nth(at)
        line.get_by_label("Exercise").select_option(label)
        line.get_by_label("Sets").fill(str(sets))
        line.get_by_label("Repetitions").fill(str(repetitions))
    page.get_by_label("Rest between sets").fill("0")
    plan = f"exercise={RIGHT}&sets=1&reps=7&exercise={LEFT}&sets=2&reps=3&rest=0"
    expect(page).to_have_url(f"{server.url}/workout?{plan}")

    page.goto(f"{server.url}/workout?{plan}&stream=whole")
    page.get_by_role("button", name="Start, and wait").click()
    expect(page.locator("#cue")).to_have_text("Waiting for the stream “whole”")
    replayed = command("replay", take, "--server", server.url, "--stream", "whole", "--speed", 0)
    assert replayed.returncode == 0
    expect(page.locator("#totals")).to_contain_text("6 of 6")
    assert [row[:2] for row in cells(page.locator("#totals"))] == [
        ["Shoulder abduction right", "7 of 7"],
        ["Shoulder abduction left", "6 of 6"],
    ]
    rows = cells(page.locator(".repetitions"))
    assert [row[0] for row in rows] == ["1"] * 10 + ["2"] * 3
    peaks = [event["measures"]["peak_degrees"] for event in kinact.detect(take)["events"]]
    assert [row[2].rpartition(" ")[2] for row in rows] == [f"{peak:.0f}°" for peak in peaks]
    sides = cells(page.locator("#sides"))

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    assert page.errors == []
    page.goto(saved.as_uri())
    assert cells(page.locator(".repetitions")) == rows

    command("detect", take, "--report", report := tmp_path / "take.html")
    page.goto(report.as_uri())
    assert cells(page.locator(".repetitions")) == [row[1:] for row in rows]  # it has no sets
    assert cells(page.locator("#sides")) == sides


def test_cues_follow_the_target_the_hold_and_the_rest(server, page):
    with server.connect("cues") as sender:
        start(
            page,
            server,
            "cues",
            f"exercise={RIGHT}&reps=2&degrees=60&hold=3&exercise={RIGHT}&reps=1&degrees=150&rest=600",
        )
        perform = performer(sender)
        expect(page.locator("#cue")).to_have_text("Step into view")
        keep_in_view(perform, page, "Begin")
        perform("elbow_flexion_left", 1.0)
        keep_in_view(perform, page, "That was elbow flexion left")
        perform(RIGHT, 1.0)
        keep_in_view(perform, page, "Hold it longer")
        expect(page.locator("#count")).to_have_text("1 / 2")

        held = simulate([(RIGHT, 4.0), 1.0], glitches_per_minute=0)
        perform(frames=held[:75])
        expect(page.locator("#cue")).to_have_text(re.compile(r"Hold [12]"))
        expect(page.locator("#gauge")).to_have_class("reached")
        expect(page.locator("#degrees")).to_have_text(re.compile(r"(8|9|10)\d°"))
        perform(frames=shifted(held[75:150], -held[75].t))
        expect(page.locator("#cue")).to_have_text("And back")
        perform(frames=shifted(held[150:], -held[150].t))
        expect(page.locator("#cue")).to_have_text("Rest")

        page.get_by_role("button", name="Turn sound off").click()
        perform(RIGHT, 1.0)  # during the rest, which does not count
        server.wait_until("cues", counts={RIGHT: 3, "elbow_flexion_left": 1})
        page.wait_for_timeout(300)
        page.get_by_role("button", name="Skip the rest").click()
        expect(page.locator("#count")).to_have_text("0 / 1")
        perform(RIGHT, 1.0)
        expect(page.locator("#totals")).to_contain_text("1 of 1")
    assert [row[-1] for row in cells(page.locator(".repetitions"))] == [
        "Short hold",
        "",
        "Short of target",
    ]
    page.reload()
    expect(page.get_by_role("button", name="Turn sound on")).to_be_visible()
    assert page.errors == []


def test_a_target_below_the_usual_rest_is_reached_by_passing_it(server, page):
    with server.connect("low") as sender:
        start(page, server, "low", f"exercise={RIGHT}&reps=2&degrees=5")
        perform = performer(sender)
        perform(1.0, RIGHT, 1.0)
        keep_in_view(perform, page, "Good")
        expect(page.locator("#gauge")).to_have_class("reached")


def test_a_bystander_does_not_count_and_a_lost_link_loses_nothing(server, proxy, page):
    patient = simulate([1.0, RIGHT, 4.0, RIGHT, 1.0], position=(-0.7, 0, 2.5))
    bystander = simulate([4.5, RIGHT, 9.0], seed=1, body="other", position=(0.7, 0, 2.5))
    frames = together(patient, bystander)
    with server.connect("shared room") as sender:
        start(page, server, "shared room", f"exercise={RIGHT}&reps=5", via=proxy)
        send(sender, frames[:150])
        expect(page.locator("#count")).to_have_text("1 / 5")
        proxy.cut(math.inf)
        expect(page.locator("#cue")).to_have_text("The server is not answering")
        send(sender, frames[150:])
        server.wait_until("shared room", counts={RIGHT: 3})
        proxy.mend()
        expect(page.locator("#count")).to_have_text("2 / 5")

    proxy.cut(math.inf)
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#notice")).to_contain_text("keeps the workout")
    proxy.mend()
    page.wait_for_timeout(200)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#totals")).to_contain_text("2 of 5")


def test_a_wrong_link_is_explained_as_text_behind_a_token(page):
    label = "<img src=x>"
    with Server("--token", "a-long-enough-secret") as locked:
        page.goto(f"{locked.url}/workout?{urlencode({'exercise': label, 'reps': '1e9'})}")
        page.get_by_label("token").fill("a-long-enough-secret")
        page.get_by_role("button", name="Connect").click()
        expect(page.locator("#notice")).to_contain_text("reps must be a whole number from 1 to 100")
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#notice")).to_have_text(f"The model “exercise” has no “{label}”.")
