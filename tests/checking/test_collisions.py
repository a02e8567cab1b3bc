"""Subtitles over a lower third. Where a cue would be drawn is checked against FFmpeg's libass."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import srt
import webvtt

import vidtext
from vidtext.checking.cues import read_cues
from vidtext.checking.placing import Layout
from vidtext.core.records.boxes import Box

THIRD = Box(0.1, 0.86, 0.6, 0.95)
SRT = """\
7
00:00:00,200 --> 00:00:01,000
Before it comes

8
00:00:01,500 --> 00:00:02,200
<i>Déjà vu, à côté,</i>
l'été dernier

9
00:00:02,200 --> 00:00:02,900
{\\an8}Out of its way
"""
VTT = """\
WEBVTT

NOTE 00:01.000 is no cue

intro
00:01.000 --> 00:01.500 line:0
Above

00:01.500 --> 00:02.000 align:center
Over <00:01.600>the <00:01.700>name

00:02.000 --> 00:03.000 position:95% align:end
Beside
"""
ASS = """\
[Script Info]
PlayResX: 1280
PlayResY: 720

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, Bold, Italic, Underline, \
StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding
Style: Default,DejaVu Sans,44,&H00FFFFFF,&H00FFFFFF,&H00000000,&H00000000,0,0,0,0,100,100,0,0,1,0,0,2,40,40,40,1
Style: Top,DejaVu Sans,30,&H00FFFFFF,&H00FFFFFF,&H00000000,&H00000000,0,0,0,0,100,100,0,0,1,0,0,7,40,40,40,1

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:03.00,Default,,0,0,0,,No cue
Dialogue: 0,0:00:01.00,0:00:01.40,Top,,0,0,0,,By its style
Dialogue: 0,0:00:01.40,0:00:01.80,Default,,0,0,200,,By its margin,\\Nin two rows
Dialogue: 0,0:00:01.80,0:00:02.20,Top,,0,0,0,,{\\i1\\pos(300,640)\\fs40}Placed on it
Dialogue: 0,0:00:02.20,0:00:02.60,Default,,0,0,0,,{\\an3}Beside
Dialogue: 0,0:00:02.60,0:00:03.00,Default,,0,0,0,,A line that is so long that any player wraps it onto a second row
"""


@pytest.fixture
def third(scanned):
    track = replace(scanned.tracks[0], start=1.0, end=3.0, box=THIRD, path=None, kind="caption")
    return replace(scanned, tracks=[track, replace(track, id=2, start=0.0, end=4.0, kind="scene")])


@pytest.fixture
def file(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def numbers(result, path):
    return [collision.cue for collision in vidtext.collisions(result, path).collisions]


@pytest.mark.parametrize(("name", "text", "cues"), [("a.srt", SRT, [8]), ("a.vtt", VTT, [2]), ("a.ass", ASS, [3, 5])])
def test_a_copy_is_clear_and_differs_only_in_those_cues(third, file, tmp_path, name, text, cues):
    assert numbers(third, file(name, text)) == cues
    vidtext.collisions(third, tmp_path / name).write(vidtext.Outputs([copy := tmp_path / f"b{name}"]))
    assert numbers(third, copy) == []
    assert sum(a != b for a, b in zip(text.splitlines(), copy.read_text().splitlines(), strict=True)) == len(cues)
    if name == "a.srt":
        assert list(srt.parse(copy.read_text()))[1].content.startswith("{\\an8}<i>Déjà")
    if name == "a.vtt":
        assert len(webvtt.read(copy)) == 3 and "align:center line:4%" in copy.read_text()


@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.ass", ASS)])
def test_boxes_are_where_libass_draws(file, tmp_path, name, text):
    cues = read_cues(file(name, text))
    command = f"ffmpeg -v error -f lavfi -i color=s=640x360:r=5:d=3 -vf subtitles={name} -pix_fmt gray -f rawvideo -"
    frames = np.frombuffer(subprocess.check_output(command.split(), cwd=tmp_path), np.uint8).reshape(-1, 360, 640)
    for cue in cues.cues:
        y, x = np.nonzero(frames[int(5 * cue.start) + 1] > 100)
        drawn, box = (
            Box(x.min() / 640, y.min() / 360, x.max() / 640, y.max() / 360),
            Layout(cues, (640, 360)).box_of(cue),
        )
        assert box.within(drawn).area > 0.9 * drawn.area and box.iou(drawn) > 0.45, cue.text


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n"), ("utf-8", "\r")]
)
def test_as_people_save_them(third, file, tmp_path, encoding, ending):
    text = SRT.replace("\n", ending)
    found = vidtext.collisions(third, file("a.srt", text, encoding))
    found.write(vidtext.Outputs([tmp_path / "b.srt"]))
    assert [(c.cue, c.track, c.start, c.end) for c in found.collisions] == [(8, 1, 1.5, 2.2)]
    assert found.collisions[0].cue_text == "Déjà vu, à côté,\nl'été dernier" or encoding == "cp1252"  # which is a guess
    assert (tmp_path / "b.srt").read_bytes() == text.replace("<i>", "{\\an8}<i>").encode(encoding)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no SubRip"),
        (SRT.replace("00:00:01,500", "00:00:O1,500"), "line 6: a cue's times"),
        (SRT.replace("00:00:01,500", "00:00:01:12"), "line 6: 00:00:01:12 may count frames"),
        (SRT.replace("00:00:01,500", "00:00:03,500"), "cue 8 ends before it starts"),
        (SRT.replace("00:00:0", "01:00:0"), "after the video's end"),
        (ASS.replace("0:00:01.40,0:00:01.80", "soon,0:00:01.80"), "line 14"),
    ],
)
def test_a_file_that_cannot_be_used(third, file, text, cause):
    with pytest.raises(vidtext.DataError, match=cause):
        vidtext.collisions(third, file("a.srt", text))


def test_cues_in_the_masters_timecode(third, file):
    master = replace(third, source=replace(third.source, timecode="10:00:00:00"))
    assert (
        numbers(master, file("a.srt", SRT.replace("00:00:0", "10:00:0"))) == numbers(master, file("b.srt", SRT)) == [8]
    )


def test_a_moving_track_collides_only_while_it_passes(third, file):
    path = (1.0, 0.3, 0.9, 0.7, 1.0), (3.0, 0.3, 0.5, 0.7, 0.6)
    roll = replace(third, tracks=[replace(third.tracks[0], box=Box(0.3, 0.5, 0.7, 1), path=path, moving=True)])
    [collision] = vidtext.collisions(roll, file("a.srt", SRT)).collisions
    assert (collision.start, collision.end) == pytest.approx((1.5, 1.8), abs=0.1)


def test_no_clear_place_and_unread_video_are_told(third, file):
    crowded = replace(third, tracks=[replace(third.tracks[0], box=Box(0, 0, 1, 1))], unread=[(0.4, 0.6)])
    found = vidtext.collisions(crowded, file("a.srt", SRT))
    assert (found.moved_lines, found.unchecked, found.status) == ({}, [7], "incomplete")
    assert "no clear place to move to: cue 8, 9" in found.notes()


def test_the_command_takes_a_video_or_its_result(vidtext_cli, clip, scanned, file, tmp_path):
    subtitles = file("a.srt", "1\n00:00:03,000 --> 00:00:04,000\nOver the burned-in line\n")
    done = vidtext_cli("collisions", clip, subtitles, "--out", tmp_path / "c.json", "--out", tmp_path / "b.srt")
    [found] = json.loads((tmp_path / "c.json").read_text())["collisions"]
    assert (done.returncode, found["cue"], found["track"], found["start"], found["end"]) == (4, 1, 2, 3.16, 3.76)
    done = vidtext_cli("collisions", file("r.json", scanned.to_json()), tmp_path / "b.srt")
    assert (done.returncode, json.loads(done.stdout)["collisions"]) == (0, [])
    assert "will not be overwritten" in vidtext_cli("collisions", clip, subtitles, "--out", subtitles).stderr
