"""The report, in Chromium."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import vidtext

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, clip, tmp_path):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: None if request.url.startswith(("file:", "data:")) else faults.append(request))

    def open_report(result):
        vidtext.export(result, vidtext.Outputs([tmp_path / "a.html"]), video=clip)
        page.goto((tmp_path / "a.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not faults


def test_names_and_words_stay_text(scanned, opened):
    name, tracks = "<i>a&b<i>.mp4", [replace(scanned.tracks[0], text=HOSTILE), scanned.tracks[1]]
    page = opened(replace(scanned, source=replace(scanned.source, path=name), tracks=tracks))
    assert page.title() == page.inner_text("h1") == f"Text in {name}"
    assert page.inner_text("#track-1 figcaption div") == HOSTILE
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 50)") == [True, True]
    page.fill("[name=words]", "SCRIPT")
    assert page.inner_text("#count") == "1 of 2 tracks"


def test_zooming_and_choosing_on_the_timeline(scanned, opened):
    page = opened(scanned)
    box = page.locator("canvas").bounding_box()
    page.mouse.click(box["x"] + 0.87 * box["width"], box["y"] + 83)
    assert page.locator(".chosen").get_attribute("id") == "track-2"
    page.mouse.down()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 20)
    page.mouse.up()
    assert page.inner_text("#count") == "1 of 2 tracks"
    page.click("#whole")
    assert page.inner_text("#count") == "2 of 2 tracks"


def test_light_and_dark(scanned, opened):
    page, shades = opened(replace(scanned, unread=[(1.5, 2.0)])), []
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        shades.append(page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"))
    assert shades[0] > 200 > 50 > shades[1] and page.is_visible("#unread")


def test_five_thousand_tracks(scanned, opened):
    page = opened(replace(scanned, tracks=[replace(scanned.tracks[0], id=n, moving=n % 5 == 0) for n in range(5000)]))
    assert (page.inner_text("#count"), page.locator("figure").count()) == ("5000 of 5000 tracks", 200)
    page.uncheck("[name=passing]")
    page.click("#more")
    assert (page.inner_text("#count"), page.locator("figure").count()) == ("1000 of 5000 tracks", 400)
