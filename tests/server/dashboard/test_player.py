"""Opening recordings on the dashboard."""

import csv

from playwright.sync_api import expect

import layouts
from kinact_core.recordings.writing import write_frames
from kinact_core.reports.tables import EVENT_COLUMNS
from support import drop_files, send, shifted, simulate, together
from videos import pictures_of, write_video


def test_the_model_is_shown_and_another_can_be_chosen(server, page, frames, recording):
    with server.connect("lounge?model=everyday") as sender:
        send(sender, frames[:5])
        page.goto(f"{server.url}?stream=lounge")
        expect(page.locator("#model")).to_have_text("everyday")
        drop_files(page, recording)
        expect(page.locator("#clip-model")).to_have_value("everyday")
        expect(page.locator("#totals")).not_to_be_empty()
        page.locator("#clip-model").select_option("exercise")
        expect(page.locator("#totals")).to_have_text(
            "Person 1: Elbow flexion left × 2, Shoulder abduction right × 1"
        )


def test_where_two_layouts_fit_one_is_chosen(server, page, frames, tmp_path):
    header = layouts.names("{}_raw_{}") + layouts.names("{}_smooth_{}")
    rows = [header, *(layouts.flat(bodies[0]) * 2 for _, bodies in frames)]
    (tmp_path / "two.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    page.goto(server.url)
    drop_files(page, tmp_path / "two.csv")
    expect(page.locator("#notice")).to_contain_text("two.csv can be read in 2 ways")
    page.locator("#clip-layout").select_option("table:smooth")
    expect(page.locator("#totals")).to_contain_text("Elbow flexion left × 2")


def test_a_video_can_be_said_to_be_mirrored(server, page, videos, recording, tmp_path):
    pictures = pictures_of(videos / "side_raise_seated_left.mp4", 1, 8, fps=8)
    page.goto(server.url)
    drop_files(page, write_video(tmp_path / "selfie.MOV", pictures))
    expect(page.locator("#totals")).to_contain_text("Shoulder abduction left × 1", timeout=60_000)
    page.get_by_label("Mirrored").check()
    expect(page.locator("#totals")).to_contain_text("Shoulder abduction right × 1", timeout=60_000)
    drop_files(page, recording)
    expect(page.locator("#totals")).to_contain_text("Elbow flexion left × 2")
    expect(page.get_by_label("Mirrored")).to_be_hidden()
    expect(page.locator("#notice")).to_be_hidden()


def test_a_row_names_its_own_event_on_both_clocks_and_rows_are_filtered(
    server, page, frames, tmp_path
):
    other = simulate([2.0, "side_tap_left", 9.0], body="b", position=(1.2, 0, 3))
    pair = together(frames, other)
    write_frames(tmp_path / "gaps.jsonl", pair + shifted(pair, 500))
    page.goto(server.url)
    drop_files(page, tmp_path / "gaps.jsonl")
    rows = page.locator("#event-rows tr")
    expect(rows).to_have_count(8)
    page.get_by_role("button", name="Pause").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    events = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert ("file", *events.fieldnames) == EVENT_COLUMNS
    expect(page.locator("#file-time")).to_be_visible()
    for row, event in zip(rows.all(), events, strict=True):
        row.click()
        _, file_time, _, person, action, result = row.locator("td").all_inner_texts()
        assert abs(float(file_time.removesuffix(" s")) - float(event["start"])) < 0.051
        assert float(event["peak_degrees"]) > float(event["rest_degrees"])
        assert "null" not in event.values()
        expect(page.locator("#phase")).to_have_text(f"Person {person} · {result}")
        expect(page.locator("#action")).to_have_text(action)
        expect(page.locator("#skeletons")).to_be_in_viewport(ratio=1)
    page.get_by_label("Only this action").select_option("Side tap left")
    expect(rows).to_have_count(2)
    assert page.errors == []


def test_a_folder_opens_and_its_labels_are_explained(server, page, frames, tmp_path):
    write_frames(tmp_path / "day" / "a.jsonl", frames)
    write_frames(tmp_path / "day" / "late" / "b.jsonl", simulate([1.0, "side_tap_left", 1.0]))
    (labels := tmp_path / "day" / "a.labels.csv").write_text("start,end,label\n")
    page.goto(server.url)
    drop_files(page, labels)
    expect(page.locator("#notice")).to_contain_text("None of that is a recording")
    drop_files(page, tmp_path / "day")
    expect(page.locator("#clip-file option")).to_have_text(["day/a.jsonl", "day/late/b.jsonl"])
    expect(page.locator("#notice")).to_contain_text("does not show labels files")
    page.locator("#clip-file").select_option("day/late/b.jsonl")
    expect(page.locator("#totals")).to_have_text("Person 1: Side tap left × 1")


def test_opening_shows_progress_and_can_be_cancelled(server, page, recording):
    page.route("**/v1/detect*", lambda route: None)  # it is never answered
    page.goto(server.url)
    drop_files(page, recording)
    expect(page.locator("#reading progress")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#opened")).to_be_hidden()
    expect(page.locator("#notice")).to_be_hidden()
