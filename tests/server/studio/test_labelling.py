"""The studio's page: labelling, and what keeps an edit from being lost."""

import psutil
from playwright.sync_api import expect

from kinact_core.recordings.folders import read_people
from kinact_core.recordings.labels import read_labels
from kinact_core.recordings.writing import write_frames
from studio_support import Studio, write_take
from support import drop_files, eventually, need, simulate, together

HTML = "=<img src=x onerror=alert(1)>"
SCRIPT = [1.0, "raise", 1.0, "raise", 1.0, "clap", 1.0, "raise", 1.0]


def open_labeller(page, studio):
    page.goto(studio.link)
    page.get_by_role("link", name="Label").click()
    expect(page.locator("#timeline")).to_be_focused()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, start, end):
    """In the lane of the spans, from one time to another. All of the recording must be shown."""
    box = page.locator("#timeline").bounding_box()
    seconds = float(page.locator("#clock").inner_text().rpartition(":")[2])
    y = box["y"] + box["height"] - 20
    page.mouse.move(box["x"] + box["width"] * start / seconds, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * end / seconds, y, steps=3)
    page.mouse.up()


def saved(studio, name="a"):
    path = studio.folder / f"{name}.labels.csv"
    spans = read_labels(path) if path.exists() else []
    return [(round(span.start, 1), round(span.end, 1), span.label) for span in spans]


def wait_until_saved(studio, spans):
    eventually(lambda: saved(studio) == spans)


def test_spans_are_drawn_moved_split_renamed_and_deleted_by_mouse(studio, page):
    write_take(studio.folder / "a.jsonl", [10.0])
    open_labeller(page, studio)
    drag(page, 1, 3)
    page.keyboard.type(f"{HTML}\n")
    drag(page, 6, 1.5)  # it stops at its neighbour
    wait_until_saved(studio, [(1, 3, HTML), (3, 6, HTML)])
    drag(page, 4, 6)
    drag(page, 7.97, 8.97)
    wait_until_saved(studio, [(1, 3, HTML), (5, 9, HTML)])
    drag(page, 7, 7)
    page.get_by_role("button", name="Split").click()
    page.get_by_label("New action").fill("down")
    press(page, "Enter")
    drag(page, 2, 2)
    page.locator("#remove").click()
    wait_until_saved(studio, [(5, 7, HTML), (7, 9, "down")])
    for step in "Record", "Train":
        page.get_by_role("link", name=step).first.click()
        expect(page.locator(".step:visible", has_text=HTML)).to_have_count(1)
    assert page.locator("main img").count() == 0
    assert page.errors == []


def test_the_keyboard_does_the_same_and_undo_outlasts_a_reload(studio, page):
    write_take(studio.folder / "a.jsonl", [10.0])
    open_labeller(page, studio)
    second = "Shift+ArrowRight"
    press(page, second, "i", second, second, "o", "u", "p", "Enter")
    press(page, second, "Shift+O", ".", "Shift+ArrowLeft", "s", "r", "d", "Enter")
    wait_until_saved(studio, [(1.1, 3, "up"), (3, 4.1, "d")])
    press(page, "1", "ArrowUp", "Delete")
    wait_until_saved(studio, [(3, 4.1, "up")])
    page.reload()
    expect(page.locator("#timeline")).to_be_focused()
    press(page, "Control+z", "Control+z", "Control+z", "Control+Shift+z")
    wait_until_saved(studio, [(1.1, 3, "up"), (3, 4.1, "d")])
    write_take(studio.folder / ".new", [5.0])
    (studio.folder / ".new").replace(studio.folder / "a.jsonl")
    expect(page.locator("#clock")).to_contain_text("/ 0:05")
    expect(page.locator("#undo")).to_be_disabled()  # those were another recording's edits
    assert page.errors == []


def test_one_marked_example_proposes_the_rest_and_it_moves_on(studio, page):
    write_take(studio.folder / "a.jsonl", SCRIPT, labelled=slice(1))
    write_take(studio.folder / "b.jsonl", SCRIPT, seed=1)
    page.goto(studio.link)
    page.get_by_role("link", name="Label").click()
    expect(page.locator("#file-name")).to_have_text("b.jsonl")
    expect(page.locator("#finish")).to_have_text("Accept 3 and go on")
    press(page, "p")
    expect(page.locator("#finish")).to_have_text("Accept 2 and go on")
    press(page, "ArrowDown", "ArrowDown", "Delete", "Enter")
    eventually(lambda: len(saved(studio)) == 2)
    expect(page.locator("#finish")).to_have_text("Next file")
    page.locator("#finish").click()
    page.get_by_role("button", name="Accept 3 and go on").click()
    expect(page.locator("#message")).to_contain_text("Every file is labelled")
    eventually(lambda: [label for *_, label in saved(studio, "b")] == ["raise"] * 3)


def test_each_body_has_its_turn_before_the_next_file(studio, page):
    write_take(studio.folder / "example.jsonl", SCRIPT[:3], labelled=slice(None))
    other = simulate([3.0, "raise", 9.0], body="b", position=(1.2, 0, 3))
    write_frames(studio.folder / "a.jsonl", together(simulate(SCRIPT[:5], body="a"), other))
    open_labeller(page, studio)
    page.get_by_role("button", name="Accept 2 and go on").click()
    expect(page.locator("#whose")).to_have_value("b")
    page.get_by_role("button", name="Accept 1 and go on").click()
    eventually(lambda: len(saved(studio)) == 3)
    assert [span.body for span in read_labels(studio.folder / "a.labels.csv")] == ["a", "b", "a"]


def test_going_on_from_a_clip_leaves_its_folder_labelled(studio, page):
    write_take(studio.folder / "z.jsonl", SCRIPT[:3], labelled=slice(None))
    for number in range(3):
        write_take(studio.folder / "raise" / f"{number}.jsonl", SCRIPT[:3], seed=number)
    open_labeller(page, studio)
    assert studio.http.get("proposals?name=raise/0.jsonl").json()
    expect(page.locator("#finish")).to_have_text("Next file")
    press(page, "a")
    expect(page.locator("#file-name")).to_have_text("raise/1.jsonl")
    assert [each["clip_label"] for each in studio.contents()["recordings"]] == ["raise"] * 3 + [
        None
    ]


def test_a_file_can_be_marked_as_no_action_and_that_can_be_undone(studio, page):
    write_take(studio.folder / "a.jsonl", [2.0])
    open_labeller(page, studio)
    page.get_by_role("button", name="Nothing happens here").click()
    eventually((studio.folder / "a.labels.csv").exists)
    expect(page.locator("#files")).to_contain_text("No action")
    press(page, "Control+z")
    eventually(lambda: not (studio.folder / "a.labels.csv").exists())


def test_no_edit_is_lost_to_a_second_tab_a_full_disk_a_reload_or_a_crash(tmp_path, page):
    need(hasattr(psutil, "RLIMIT_FSIZE"), "limits on another process")
    folder, elsewhere = tmp_path / "data", tmp_path / "elsewhere"
    write_take(folder / "a.jsonl", [10.0])
    (folder / "a.labels.csv").write_text("start,end,label\n0,1,up\n")
    spans = [(start, start + 1, "up") for start in range(0, 10, 2)]
    with Studio(folder) as first:
        other = page.context.browser.new_page()
        for tab in page, other:
            open_labeller(tab, first)
        other.route("**/api/folder*", lambda route: None)  # so it never hears of the first's edit
        drag(page, 2, 3)
        drag(other, 4, 5)
        wait_until_saved(first, spans[:3])
        other.close()

        psutil.Process(first.process.pid).rlimit(psutil.RLIMIT_FSIZE, (10, 10))
        drag(page, 6, 7)
        expect(page.locator("#notice")).to_contain_text("The labels of a.jsonl are not saved")
        page.reload()
        expect(page.locator("#files")).to_contain_text("4 spans")
        expect(page.locator("#timeline")).to_be_focused()
        first.process.kill()
        drag(page, 8, 9)
        expect(page.locator("#notice")).to_contain_text("cannot be reached")
        page.get_by_role("link", name="Record").click()
        expect(page.locator("#state")).to_contain_text("Waiting for the studio")
    assert saved(first) == spans[:3]
    write_take(elsewhere / "a.jsonl", [1.0])
    with Studio(elsewhere, port=first.port) as stranger:
        expect(page.locator("#folder")).to_have_text("elsewhere")
    assert saved(stranger) == []
    with Studio(folder, port=None) as second:
        assert second.port == first.port
        wait_until_saved(second, spans)
        expect(page.locator("#notice")).to_be_hidden()


def test_a_dropped_take_teaches_nothing_and_can_be_brought_back(studio, page):
    write_take(studio.folder / "a.jsonl", [1.0, "raise", 1.0, "raise"], labelled=slice(None))
    before = saved(studio)
    page.goto(studio.link)
    expect(page.locator(".take svg")).to_have_count(2)
    page.get_by_role("button", name="Play take 2 of Raise").press("Enter")
    press(page, "Delete")
    wait_until_saved(studio, [before[0], (*before[1][:2], "?")])
    page.reload()
    page.get_by_text("Dropped and deleted").click()
    page.get_by_role("button", name="Bring back").click()
    wait_until_saved(studio, before)


def test_a_dropped_folder_overwrites_nothing_and_names_what_it_leaves_out(studio, page, tmp_path):
    write_take(studio.folder / "a.jsonl", [1.0])
    write_take(tmp_path / "day" / "a.jsonl", [1.0, "raise"], labelled=slice(None))
    (tmp_path / "day" / "bad.txt").write_text("no skeleton")
    (tmp_path / "day" / "people.csv").write_text("file,person\na,Ann\n")
    (tmp_path / "day" / "a.mp4").write_text("a video that is only there to be looked at")
    page.goto(studio.link)
    expect(page.locator("main")).to_be_visible()
    drop_files(page, tmp_path / "day")
    expect(page.locator("#message")).to_contain_text("Added 1 recording. Left out: a.mp4: its")
    expect(page.locator("#message")).to_contain_text("bad.txt:")
    expect(page.locator("#files button")).to_have_text(["a-2.jsonl1 span", "a.jsonlTo label"])
    assert read_people(studio.folder / "people.csv") == {"a-2.jsonl": "Ann"}


def test_a_dropped_file_opens_though_a_later_look_at_the_folder_is_on_its_way(
    studio, page, tmp_path
):
    write_take(studio.folder / "a.jsonl", [1.0])
    write_take(tmp_path / "b.jsonl", [1.0])
    page.goto(studio.link)
    expect(page.locator("main")).to_be_visible()
    held = []
    page.route("**/api/folder*", lambda route: held.append(route))
    drop_files(page, tmp_path / "b.jsonl")
    eventually(lambda: page.wait_for_timeout(50) or len(held) == 2)
    for route in held[:2]:
        route.continue_()
        page.wait_for_timeout(500)
    expect(page.locator("#file-name")).to_have_text("b.jsonl")


def test_without_its_token_the_page_asks_for_the_link(studio, page):
    page.goto(f"{studio.url}/studio")
    page.get_by_label("Link or token").fill(studio.link)
    press(page, "Enter")
    expect(page.get_by_text("Teach your first action")).to_be_visible()
