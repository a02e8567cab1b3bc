"""The report, and a batch's index, in Chromium."""

import json
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import vidtext
from tests.clips import ROOT, SAMPLE, TIMES, times_of
from vidtext.sinks.timecodes import Timecodes

HOSTILE = "</script><!--<script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def opened(page, clip, tmp_path):
    def open_report(result, video=clip):
        vidtext.export(result, vidtext.Outputs([tmp_path / "a.html"]), video=video)
        page.goto((tmp_path / "a.html").as_uri())
        return page

    return open_report


def changed(result, *changes):
    return replace(result, tracks=[replace(track, **new) for track, new in zip(result.tracks, changes, strict=True)])


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return vidtext.read_result(path)


def test_names_and_words_stay_text(scanned, opened):
    name = "<i>a&b<i>.mp4"
    page = opened(replace(changed(scanned, {"text": HOSTILE}, {}), source=replace(scanned.source, path=name)))
    assert page.title() == page.inner_text("h1") == f"Text in {name}"
    assert page.inner_text("#card-1 figcaption div") == page.input_value("#words") == HOSTILE
    page.wait_for_function("() => [...sheet.querySelectorAll('img')].filter((i) => i.naturalWidth > 50).length == 2")
    page.fill("[name=words]", "SCRIPT")
    assert page.inner_text("#count") == "1 of 2 tracks"


def test_the_player_goes_to_a_track_and_boxes_it(scanned, opened):
    page, track = opened(scanned), scanned.tracks[1]
    expect(page.locator("video")).to_be_visible()
    page.click("#card-2")
    assert page.evaluate("video.currentTime") == pytest.approx(track.best_time, abs=0.02)
    video, box = page.locator("video").bounding_box(), page.locator("#boxes div").bounding_box()
    assert (box["x"] - video["x"]) / video["width"] == pytest.approx(track.box.x0, abs=0.01)
    assert (box["y"] - video["y"]) / video["height"] == pytest.approx(track.box.y0, abs=0.01)
    for key, timecode, boxes in ("i", "00:00:03:04", 1), (",", "00:00:03:03", 0), ("o", "00:00:03:18", 1):
        page.keyboard.press(key)
        assert (page.inner_text("#now")[:11], page.locator("#boxes div").count()) == (timecode, boxes)
    page.keyboard.press("k")
    assert page.locator("figure.chosen").get_attribute("id") == "card-1"


def test_without_its_video_it_shows_whole_frames_and_enlarges_them(scanned, opened, clip, tmp_path):
    page = opened(replace(scanned, source=replace(scanned.source, path="b.mp4")), shutil.copy(clip, tmp_path / "b.mp4"))
    shutil.copy(SAMPLE, tmp_path / "b.mp4")  # another video
    page.reload()
    page.wait_for_function("() => video.readyState > 0")
    expect(page.locator("video")).to_be_hidden()
    assert page.evaluate("byId('frame').naturalWidth") == scanned.source.width
    widths = [page.locator("#frame").bounding_box()["width"]]
    for key in "fz":
        page.keyboard.press(key)
        widths.append(page.locator("#frame").bounding_box()["width"])
    assert widths[0] < widths[1] < widths[2]
    page.set_input_files("#file", clip)
    expect(page.locator("video")).to_be_visible()


def test_corrections_are_saved_as_a_result(scanned, opened, tmp_path):
    page = opened(scanned)
    for key in "xje":
        page.keyboard.press(key)
    page.keyboard.type("Far away, é")
    page.select_option("#kind", "crawl")
    result = saved(page, tmp_path / "b.json")
    assert [(track.id, track.kind, track.text) for track in result.tracks] == [(2, "crawl", "Far away, é")]
    assert times_of(result) == TIMES[1:] and result.timeline == scanned.timeline
    assert result.summary.kinds == ["crawl"] and result.summary.text_free_intervals[0] == (0, TIMES[1][0])


def test_repeats_are_one_card_and_are_corrected_together(scanned, opened, tmp_path):
    page = opened(changed(scanned, *[{"text": "Jane Doe", "kind": "caption"}] * 2))
    assert page.locator("figure").count() == 1
    page.fill("#words", "Jane Roe")
    assert [track.text for track in saved(page, tmp_path / "b.json").tracks] == ["Jane Roe"] * 2
    assert json.loads((tmp_path / "b.json").read_text())["summary"]
    page.uncheck("[name=grouped]")
    assert page.locator("figure").count() == 2


@pytest.mark.parametrize(("rate", "first"), [(29.97, "00:58:59;00"), (59.94, "23:59:00;04"), (23.976, "10:00:00:00")])
def test_timecodes_are_those_of_the_edit_list(scanned, opened, rate, first):
    source, times = replace(scanned.source, frame_rate=rate, timecode=first), [n / rate for n in range(0, 40000, 29)]
    page = opened(replace(scanned, source=source))
    assert page.evaluate("(times) => times.map(timecode)", times) == list(map(Timecodes(source).at, times))


def test_zooming_and_choosing_on_the_timeline(scanned, opened):
    page = opened(changed(scanned, {"kind": "caption"}, {"kind": "subtitle"}))
    box = page.locator("canvas").bounding_box()
    page.mouse.click(box["x"] + 0.87 * box["width"], box["y"] + 42)
    assert page.locator("figure.chosen").get_attribute("id") == "card-2"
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


def test_a_result_without_kinds(opened, tmp_path):
    stored = vidtext.read_result(ROOT / "tests/stored/batch-0.2.0/subtitles.mp4.json")
    page = opened(stored, SAMPLE)
    assert page.inner_text("#kinds").split() == ["passing"]
    page.keyboard.press("2")
    assert [track.kind for track in saved(page, tmp_path / "b.json").tracks] == ["caption", None, None, None]


def test_a_thousand_tracks(scanned, opened):
    tracks = [replace(scanned.tracks[0], id=n, kind="caption" if n % 2 else "scene") for n in range(1000)]
    page = opened(replace(scanned, tracks=tracks))
    assert (page.inner_text("#count"), page.locator("figure").count()) == ("1000 of 1000 tracks", 200)
    page.uncheck("[name=scene]")
    page.click("#more")
    assert (page.inner_text("#count"), page.locator("figure").count()) == ("500 of 1000 tracks", 400)


def test_a_batchs_index_finds_words_and_leads_to_their_moment(page, clip, tmp_path):
    videos = [shutil.copy(clip, tmp_path / name) for name in ("a.mp4", "b #1.mp4")]
    vidtext.scan_many(videos, out := tmp_path / "out", workers=1)
    stored = vidtext.read_result(out / "b #1.mp4.json")
    (out / "b #1.mp4.json").write_text(changed(stored, {"text": HOSTILE}, {"text": "José\nMartí"}).to_json())
    vidtext.scan_many(videos, out, formats=["html"], workers=1)
    page.goto((out / "index.html").as_uri())
    page.fill("#search", "script")
    assert page.inner_text("#found td:last-child") == HOSTILE
    page.fill("#search", "MARTI jose")
    page.click("#found a")
    expect(page.locator("video")).to_be_visible()
    assert page.title() == "Text in b #1.mp4" and TIMES[1][0] <= page.evaluate("video.currentTime") < TIMES[1][1]
