"""Each format is read back by a parser that did not write it."""

import csv
import re
import subprocess
from dataclasses import replace
from fractions import Fraction

import opentimelineio as otio
import pytest
import srt
import webvtt

import vidtext
from tests.clips import FRAMES, TIMES

HOSTILE = '=1+1 <b>&amp;</b> {\\an8}a\\Nb\n\n2\n00:00:09,000 --> 00:00:10,000\n"é, 字"'


def written(result, path, **options):
    vidtext.export(result, vidtext.Outputs([path], **options))
    return path


def with_text(result, text):
    return replace(result, tracks=[replace(result.tracks[0], text=text), *result.tracks[1:]])


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_stored_result_opens_whole(scanned, tmp_path):
    assert vidtext.read_result(written(scanned, tmp_path / "a.json")).to_json() == scanned.to_json()


def test_subrip(scanned, tmp_path):
    cues = list(srt.parse(written(with_text(scanned, HOSTILE), tmp_path / "a.srt").read_text("utf-8")))
    assert [(cue.start.total_seconds(), cue.end.total_seconds()) for cue in cues] == TIMES
    assert [cue.content.replace("\u2060", "") for cue in cues] == [HOSTILE.replace("\n\n", "\n"), "[text 2]"]
    as_ass = subprocess.check_output(["ffmpeg", "-v", "error", "-i", tmp_path / "a.srt", "-f", "ass", "-"], text=True)
    assert as_ass.count("Dialogue:") == 2 and "{\\b1}" not in as_ass and "{\\an8}" not in as_ass


def test_webvtt(scanned, tmp_path):
    cues = webvtt.read(written(with_text(scanned, HOSTILE), tmp_path / "a.vtt"))
    assert [(cue.start, cue.end) for cue in cues] == [
        ("00:00:00.320", "00:00:00.880"),
        ("00:00:03.160", "00:00:03.760"),
    ]
    assert cues[0].text.replace("\u2060", "") == HOSTILE.replace("\n\n", "\n")


def test_a_persistent_track_is_no_subtitle(scanned, tmp_path):
    result = replace(scanned, tracks=[replace(scanned.tracks[0], persistent=True), scanned.tracks[1]])
    assert [cue.content for cue in srt.parse(written(result, tmp_path / "a.srt").read_text())] == ["[text 2]"]


def test_ass_has_the_place_and_the_slant(scanned, tmp_path):
    result = replace(scanned, tracks=[replace(scanned.tracks[0], text=HOSTILE, italic=True)])
    [event] = [row for row in written(result, tmp_path / "a.ass").read_text("utf-8").splitlines() if "Dialogue" in row]
    x, y = map(int, re.search(r"0:00:00.32,0:00:00.88.*\\an5\\pos\((\d+),(\d+)\).*\\i1}", event).groups())
    assert (x, y) == pytest.approx((0.25 * 640, 0.1 * 360), abs=6)
    assert event.count("{") == 1 and event.count("\\N") == 3
    subprocess.run(["ffmpeg", "-v", "error", "-i", tmp_path / "a.ass", tmp_path / "b.srt"], check=True)
    assert "an8" in (tmp_path / "b.srt").read_text("utf-8")


@pytest.mark.parametrize(
    ("kind", "text", "count"), [("caption", "Go", 1), ("caption", 9 * "Go ", 0), ("subtitle", 9 * "Go ", 1)]
)
def test_only_a_caption_can_be_too_fleeting_for_a_cue(scanned, tmp_path, kind, text, count):
    result = replace(scanned, tracks=[replace(scanned.tracks[0], start=1, end=1.3, text=text, kind=kind)])
    assert len(list(srt.parse(written(result, tmp_path / "a.srt").read_text()))) == count


def test_which_tracks_are_cues(scanned, tmp_path):
    def track(start, text, kind="subtitle", script="latin"):
        return replace(scanned.tracks[0], id=start, start=start, end=start + 1, text=text, kind=kind, script=script)

    tracks = [track(0, "No."), track(1, "No."), track(3, "No."), track(4, "TV", "logo"), track(5, "", script=None)]
    result = replace(scanned, tracks=[*tracks, track(6, ""), track(9, "Oslo", "caption")], unread=[(7, 8)])

    def cues(result):
        parsed = srt.parse(written(result, tmp_path / "a.srt").read_text())
        return [(cue.start.seconds, cue.end.seconds, cue.content) for cue in parsed]

    unread = 7, 8, "[video not read]"
    assert cues(result) == [(0, 2, "No."), (3, 4, "No."), (6, 7, "[unread text 6]"), unread, (9, 10, "Oslo")]
    assert cues(vidtext.narrowed(result, kind="logo")) == [(4, 5, "TV"), unread]


def test_a_spreadsheet_of_tracks(scanned, tmp_path):
    rows = rows_of(written(replace(with_text(scanned, HOSTILE), unread=[(1.5, 2.0)]), tmp_path / "a.csv"))
    assert [(int(row["first_frame"]), int(row["last_frame"])) for row in rows[:2]] == FRAMES
    assert rows[0]["text"] == f"'{HOSTILE}"
    assert (rows[2]["id"], rows[2]["start"], rows[2]["score"]) == ("unread", "1.5", "")


def test_a_spreadsheet_of_frames(scanned, tmp_path):
    rows = rows_of(written(scanned, tmp_path / "a.csv", per_frame=True))
    assert [float(row["time"]) for row in rows] == pytest.approx([n / 25 for n in range(100)])
    assert [n for n, row in enumerate(rows) if row["text"] == "1"] == [n for a, b in FRAMES for n in range(a, b + 1)]
    assert sum(row["basis"] == "measured" for row in rows) == scanned.run.scored_frames
    assert all(float(row["score"]) > 0.5 for row in rows if row["text"] == "1")


@pytest.mark.parametrize(
    ("name", "rate", "timecode", "first_in", "second_in"),
    [
        ("a.mov", "24000/1001", "00:59:59:00", "00:59:59:08", "01:00:02:07"),
        ("a.mov", "30000/1001", "00:00:58;00", "00:00:58;08", "00:01:00;21"),
        ("a.mp4", "30000/1001", "00:00:58:00", "00:00:58:08", "00:01:00:19"),
        ("a.mkv", "60000/1001", "00:00:59;00", "00:00:59;08", "00:01:00;23"),
        ("a.mxf", "25", "10:00:00:00", "10:00:00:08", "10:00:03:04"),
    ],
)
def test_an_edit_list_keeps_the_sources_timecode(ffmpeg, scorer, tmp_path, name, rate, timecode, first_in, second_in):
    video = ffmpeg(name, f"-timecode '{timecode}' -q:v 3", input_options=f"-r {rate}")
    result = with_text(vidtext.scan(video, scorer=scorer), HOSTILE)
    text = written(result, tmp_path / "a.edl").read_text("utf-8")
    assert f"FCM: {'DROP' if ';' in timecode else 'NON-DROP'} FRAME" in text
    assert [line.split()[4] for line in text.splitlines() if line[:1].isdigit()] == [first_in, second_in]
    timeline = otio.adapters.read_from_string(text, "cmx_3600", rate=float(Fraction(rate)))
    clips = timeline.find_clips()
    assert [(clip.name, round(clip.duration().value)) for clip in clips] == [(name, b - a + 1) for a, b in FRAMES]
