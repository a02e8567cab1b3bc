"""From drawn video to words, through each front end."""

import subprocess
import sys

import cv2
import pytest
import srt
from PIL import ImageDraw, ImageFont

import vidtext
from samples.make import Cue, draw_frame, landscape, write_clip
from tests.clips import CUES, ROOT

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
RUSSIAN, HEBREW = "Мы вышли ещё до рассвета.", "יצאנו לדרך לפני הזריחה"
NEWS = "Fog lifts on the north ridge by noon", "The ferry is late again", "Bridge closed until Monday"


def lettered(path, lines, frames=20):
    def picture(number):
        image, text = landscape(number, 640, 360), lines[number // frames]
        font = ImageFont.truetype(FONT, 26)
        ImageDraw.Draw(image).text((320, 320), text, "white", font, "mm", stroke_width=2, stroke_fill="black")
        return image

    return write_clip(path, map(picture, range(frames * len(lines))))


def texts(result):
    return [track.text for track in result.tracks]


@pytest.fixture(scope="module")
def reader():
    return vidtext.open_reader()


@pytest.fixture(scope="module")
def three_scripts(tmp_path_factory):
    return lettered(tmp_path_factory.mktemp("scripts") / "a.mp4", [RUSSIAN, "- Where are you going?", HEBREW])


def test_a_scan_and_a_later_export_read_the_same(clip, scorer, scanned, reader):
    read = vidtext.scan(clip, scorer=scorer, ocr=reader)
    assert texts(read) == [cue.text for cue in CUES]
    assert all(t.confidence > 0.9 and t.script == "latin" and t.italic is False for t in read.tracks)
    assert read.segments == scanned.segments and texts(scanned) == [None, None]
    assert texts(vidtext.export(scanned, vidtext.Outputs(ocr=True), reader=reader)) == texts(read)


def test_words_come_from_a_pipe(vidtext_cli, ffmpeg, tmp_path):
    with ffmpeg("a.ts", "-c copy").open("rb") as video:
        assert vidtext_cli("scan", "-", "--ocr", "--out", tmp_path / "a.srt", stdin=video).returncode == 0
    assert [cue.content for cue in srt.parse((tmp_path / "a.srt").read_text())] == [cue.text for cue in CUES]


def test_a_scan_without_ocr_loads_no_recogniser(clip):
    code = "import sys, vidtext; vidtext.scan(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, clip], text=True).split()
    assert not {"vidtext.reading.stage", "vidtext.reading.paddle", "tesserocr", "rapidocr"} & set(loaded)


def test_watch_sends_words_while_the_text_is_still_there(scorer, reader, tmp_path):
    cue = Cue(5, 59, "Nobody had brought a map.")
    video = write_clip(tmp_path / "a.mp4", (draw_frame(n, [cue]) for n in range(70)))
    notices = list(vidtext.watch(video, scorer=scorer, ocr=reader))
    [start], [words] = ([n for n in notices if n.event == event] for event in ("track_start", "track_text"))
    assert (words.id, words.text, words.start) == (start.id, cue.text, start.time)
    assert words.time - start.time < 1


def test_scripts_are_found_line_by_line(three_scripts, scorer, reader):
    result = vidtext.scan(three_scripts, scorer=scorer, ocr=reader)
    assert [track.script for track in result.tracks] == ["cyrillic", "latin", "hebrew"]
    assert texts(result) == [RUSSIAN, "- Where are you going?", HEBREW]


def test_a_script_that_is_not_installed_stays_unread(three_scripts, vidtext_cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    (tmp_path / "heb.traineddata").write_text("cut short")
    done = vidtext_cli("scan", three_scripts, "--ocr", "--out", tmp_path / "a.srt")
    assert done.returncode == 0 and "heb.traineddata: Tesseract cannot load it" in done.stderr
    cues = [cue.content for cue in srt.parse((tmp_path / "a.srt").read_text())]
    assert cues == ["[unread text 1]", "- Where are you going?", "[unread text 3]"]
    assert (
        "apt install tesseract-ocr-script-cyrl" in done.stderr
        and "in 2 tracks: subtitle 1 at 0:00:00.000" in done.stderr
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--lang", "ru"], "needs --ocr"),
        (["--ocr", "--lang", "klingon"], "not klingon"),
        (["--ocr", "--lang", "ukr"], "tesseract-ocr-ukr"),
    ],
)
def test_a_language_that_cannot_be_read_is_refused(vidtext_cli, clip, tmp_path, monkeypatch, options, cause):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    done = vidtext_cli("scan", clip, *options)
    assert done.returncode == 2 and cause in done.stderr


def test_a_named_language_overrules_what_is_found(three_scripts, scorer):
    result = vidtext.scan(three_scripts, scorer=scorer, end=0.8, ocr=vidtext.open_reader("en"))
    assert [track.script for track in result.tracks if track.script != "latin"] in ([], [None])


def test_a_crawl_is_read_whole_and_its_still_is_stitched(scorer, reader, tmp_path):
    def picture(number):
        image = landscape(number, 640, 360)
        draw = ImageDraw.Draw(image)
        draw.rectangle((0, 312, 640, 350), "navy")
        draw.text((400 - 6 * number, 331), " • ".join(NEWS), "white", ImageFont.truetype(FONT, 22), "lm")
        return image

    result = vidtext.scan(write_clip(tmp_path / "a.mp4", map(picture, range(150))), scorer=scorer, ocr=reader)
    assert [(track.kind, track.text) for track in result.tracks] == [("crawl", "\n".join(NEWS))]
    vidtext.export(result, vidtext.Outputs(stills=tmp_path / "stills"))
    height, width, _ = cv2.imread(str(next((tmp_path / "stills").glob("*.png")))).shape
    assert width / height > 640 / 38


def test_a_roll_keeps_its_rows_in_order_and_its_columns_paired(scorer, reader, tmp_path):
    jobs = "Director", "Camera", "Editor", "Music", "Sound", "Costumes", "Catering"
    places = "North Ridge", "West Valley", "Old Harbour", "Long Meadow", "High Pass", "Stone Bridge", "Deep Forest"
    cues = [
        Cue(n, n, text, x=x, y=0.8 + 0.15 * row - n / 100, size=0.06)
        for n in range(130)
        for row, pair in enumerate(zip(jobs, places, strict=True))
        for text, x in zip(pair, (0.3, 0.68), strict=True)
    ]
    video = write_clip(tmp_path / "a.mp4", (draw_frame(n, cues) for n in range(130)))
    [track] = vidtext.scan(video, scorer=scorer, ocr=reader).tracks
    assert track.text.splitlines() == [f"{job} {place}" for job, place in zip(jobs, places, strict=True)]


def test_a_subtitle_file_holds_no_logo_and_no_crawl(vidtext_cli, tmp_path):
    done = vidtext_cli("scan", ROOT / "samples" / "channel.mp4", "--start", "7", "--ocr", "--out", tmp_path / "a.srt")
    assert [cue.content for cue in srt.parse((tmp_path / "a.srt").read_text())] == ["Nobody had brought a map."]
    assert "1 cue; left out of the subtitles: 1 logo, 1 crawl" in done.stderr
