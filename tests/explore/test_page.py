"""The page, in Chromium."""

import re
import shutil
import sys

import numpy as np
import pytest
from browser import CHROMIUM, chromium, serving
from marsh import ODD, WHISTLES, embed, scene, write
from playwright.sync_api import expect

import wildear
from wildear.explore import server
from wildear.explore.messages import Holder
from wildear.recognition.labels import read_labels
from wildear.recognition.sites import Clock
from wildear.recognition.verdicts import Spot, read_verdicts
from wildear.workflows.explore.opening import open_session

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="There is no chromium on PATH to drive the page with.")
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens tabs, none of which may fail, raise an alert or ask another host."""
    faults = []

    def visit(address):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda asked: asked.url.startswith((address, "blob:", "data:")) or faults.append(asked.url))
        page.goto(address)
        expect(page.locator(".tile").first).to_be_visible()
        return page

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield visit
    assert faults == []


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def name_class(page, name):
    page.fill("#class-name", name)
    page.keyboard.press("Enter")
    expect(page.locator("#question")).to_have_text(f"Is this {name}?")


def expect_saved(page, count):
    expect(page.locator("#saved")).to_have_text(re.compile(f"^✓ {count} labels? saved"))


def truths(page):
    titles = [tile.get_attribute("title").removesuffix(" s").split(", ") for tile in page.locator(".tile").all()]
    return ["y" if (path, float(start)) in WHISTLES else "n" for path, start in titles]


def test_from_one_clip_to_a_detector(visit, session, marsh):
    with serving(session) as address:
        page = visit(address)
        expect(page.locator("#train")).to_be_disabled()
        page.set_input_files("#file", marsh / "call.wav")
        expect(page.locator("#queue-note")).to_have_text("Most like call.wav.")
        expect(page.locator("#picture")).to_be_visible()
        assert page.locator("#frequencies span").all_inner_texts() == ["0", "2", "4", "6", "8"]
        with page.expect_response(re.compile("api/spectrogram.*denoised=true")):
            press(page, "d")
        with page.expect_response(re.compile("api/sound.*denoised=true")) as heard:
            page.click("#picture")
        assert heard.value.ok
        press(page, "dy")
        name_class(page, "whistle")
        expect_saved(page, 1)
        press(page, "yyn")
        expect_saved(page, 4)
        press(page, "u")
        expect_saved(page, 3)
        assert [each.confirmed for each in read_verdicts(session.folder)] == [True] * 3

        press(page, "t")
        expect(page.locator("#queue-note")).to_contain_text("learns most")
        press(page, truths(page))
        expect(page.locator("#model")).to_contain_text("Round 2")
        expect(page.locator("#activity-total")).to_have_text("10 windows of whistle")
        expect(page.locator("#legend")).to_contain_text("nothing detected")
        expect(page.locator("#train")).to_be_enabled()
        press(page, "u")  # goes back to the last round's list
        expect_saved(page, 12)
        expect(page.locator(".tile .verdict")).to_have_count(9)
        press(page, truths(page)[-1])
        expect_saved(page, 13)

        with page.expect_download() as download:
            page.click("#export-csv")
        download.value.save_as(marsh / "labels.csv")
        assert len(read_labels(marsh / "labels.csv").clips) == 13
        page.click("#save-model")
        expect(page.locator("#detect-command")).to_contain_text("whistle-1")
        expect(page.locator("#notice")).to_be_hidden()
    found = wildear.detect(marsh / "store/models/whistle-1", marsh / "in", hop=1, workers=1)
    assert set(zip(found["path"], found["start"], strict=True)) == WHISTLES


def test_the_map_two_tabs_and_moved_recordings(visit, session, marsh):
    with serving(session) as address:
        page = visit(address)
        expect(page.locator("#map-message")).to_be_hidden()
        box = page.locator("#map").bounding_box()

        def lasso_all():
            page.mouse.move(box["x"] + 1, box["y"] + 1)
            page.mouse.down()
            for across, down in ((box["width"], 1), (box["width"], box["height"]), (1, box["height"])):
                page.mouse.move(box["x"] + across, box["y"] + down)
            page.mouse.up()

        lasso_all()
        expect(page.locator("#queue-note")).to_have_text("80 windows inside the lasso.")
        page.click("#zoom-in")
        lasso_all()
        expect(page.locator("#queue-note")).to_have_text(re.compile(r"^[1-7]?\d windows? inside"))
        page.select_option("#colouring", "recording")
        expect(page.locator("#legend span")).to_have_count(5)
        page.select_option("#colouring", "hour")
        expect(page.locator("#legend")).to_contain_text("24:00")
        press(page, "m")
        expect(page.locator("#queue-note")).to_contain_text("Most like 2024")
        page.get_by_role("tab", name="Browse").click()
        expect(page.locator("#queue-note")).to_contain_text("at random")
        shown = page.inner_text("#item-facts")
        page.click("#zoom-all")
        x, y = np.frombuffer(page.request.get(f"{address}api/map").body(), "<f4")[1:3].tolist()
        page.mouse.click(
            box["x"] + x * box["width"], box["y"] + (1 - y) * page.locator("#map").bounding_box()["height"]
        )
        expect(page.locator("#item-facts")).to_have_text(f"{shown} · similarity 1.00")  # both begin with one window

        other = visit(address)
        press(other, "y")
        name_class(other, "owl")
        expect_saved(other, 1)
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect_saved(page, 1)
        other.close()

        shutil.move(marsh / "in", marsh / "elsewhere")
        page.select_option("#band", "2")
        expect(page.locator("#moved-text")).to_contain_text("has moved")
        page.fill("#moved-folder", str(marsh / "elsewhere"))
        page.keyboard.press("Enter")
        expect(page.locator("#picture")).to_be_visible()

    page.click("#background")
    expect(page.locator("#saved")).to_have_text("The last change was not saved")
    expect(page.locator(".tile .is-background")).to_have_count(0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file name.")
def test_names_stay_text(visit, tmp_path):
    write(tmp_path / f"in/{ODD}.wav", scene(0, 3, whistle=[1]))
    embed(tmp_path)
    with serving(open_session(tmp_path / "store")) as address:
        page = visit(address)
        expect(page.locator("#item-name")).to_have_text(f"{ODD}.wav")
        expect(page.locator("#picture")).to_be_visible()
        expect(page.locator("#legend")).to_have_text(f"{ODD}.wav")
        press(page, "y")
        name_class(page, ODD)
        expect(page.locator(".tile .is-yes")).to_have_text(f"✓ {ODD}")
        assert page.locator("img[src=x]").count() == 0

        page.click("#add-class")
        name_class(page, "frog")
        press(page, "1")
        expect_saved(page, 2)
        page.click("#rename-class")
        name_class(page, "toad")
        press(page, "c")
        expect(page.locator("#classes small")).to_have_text(["2 yes · 0 no", "0 yes · 1 no"])
        expect(page.locator("#question")).to_have_text(f"Is this {ODD}?")


def test_another_classs_yes_and_stray_keys_answer_nothing(visit, marsh):
    session = open_session(marsh / "found")
    first = Spot(**session.queue("top", "whistle")["items"][0]["spot"])
    session.notebook.answer([first], "yes", "frog")
    with serving(session) as address:
        page = visit(address)
        for key, code in (("ö", "Semicolon"), ("н", "KeyY")):  # as German and Russian keyboards send them
            page.dispatch_event("body", "keydown", {"key": key, "code": code})
        expect(page.locator("#sites .confirmed")).to_have_count(1)
    said = {(each.spot, each.label, each.confirmed) for each in read_verdicts(session.folder)}
    assert said == {(first, "frog", True), (first, "whistle", True)}


def test_an_old_tab_follows_the_server_to_another_folder(visit, session, marsh, monkeypatch):
    holder = Holder(session)
    monkeypatch.setattr(server, "Holder", lambda _: holder)
    with serving(session) as address:
        page = visit(address)
        expect(page.locator("#map-message")).to_be_hidden()
        holder.session = open_session(marsh / "found")
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator("#sites .unreviewed").first).to_be_visible()


def test_verifying_detections(visit, marsh):
    with serving(open_session(marsh / "found", clock=Clock.of(day_starts="12:00"))) as address:
        page = visit(address)
        expect(page.locator("#sites .unreviewed")).to_have_count(3)
        press(page, "yyy")  # each settles a site and day, and skips its other clips
        expect(page.locator("#sites .confirmed")).to_have_count(3)
        page.get_by_role("tab", name="Sample across scores").click()
        expect(page.locator(".tile")).to_have_count(10)
        press(page, "y" * 7)
        expect(page.locator("#sampled")).to_have_text("10 of 10 heard")
        expect(page.locator("#precision .value").first).to_have_text("100%")
        page.click("#sites .not-detected")
        expect(page.locator("#item-facts")).to_contain_text("below the threshold")
        expect(page.locator("#notice")).to_be_hidden()
    statuses = wildear.summarize(marsh / "found", day_starts="12:00")["status"]
    assert statuses.tolist() == ["confirmed", "not detected", "confirmed", "confirmed"]
