"""`vidtext eval` on labelled video."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.clips import ROOT
from vidtext import DataError
from vidtext.datasets.clips import holds_clips, read_clips
from vidtext.evaluation.video import report


@pytest.fixture
def clips_of(tmp_path):
    def read(labels):
        (tmp_path / "a.mp4").touch(), (tmp_path / "b.mp4").touch()
        (tmp_path / "labels.json").write_bytes(labels if isinstance(labels, bytes) else json.dumps(labels).encode())
        return read_clips(tmp_path / "labels.json")

    return read


def found(scanned, *spans):
    """100 frames at 25 a second, with a segment and a track for each (first frame, last frame, kind)."""
    items = [SimpleNamespace(start=a / 25, end=(b + 1) / 25, first_frame=a, last_frame=b, kind=k) for a, b, k in spans]
    return replace(scanned, segments=items, tracks=items)


@pytest.mark.parametrize(
    "places",
    [
        ["0-19", "20-59", "60-79", "80-99"],
        ["0s-0.8s", "0.8 - 2.4 s", "0:02.4\N{EN DASH}0:03.2", "00:00:03,200 --> 00:00:09,000"],
    ],
)
def test_a_worked_example(clips_of, scanned, places):
    a, b = clips_of({"a.mp4": dict(zip(places, ["overlay", "none", "Scene", "unsure"], strict=True)), "b.mp4": "none"})
    spans = (5, 21, "subtitle"), (30, 37, "scene"), (60, 69, "scene"), (70, 74, "logo"), (90, 99, "logo")
    figures = report([(a, found(scanned, *spans)), (b, found(scanned))])
    assert figures["frames"] == {"overlay": 20, "scene": 20, "none": 140}
    assert figures["right"] == {"overlay": 0.75, "scene": 0.75, "none": round(130 / 140, 4)}
    assert figures["origin_right"] == {"overlay": 0.75, "scene": 0.75, "none": round(138 / 140, 4)}
    assert [figures[name] for name in ("precision", "recall", "f_measure")] == [0.75, 0.75, 0.75]
    assert (figures["text_free_clips"], figures["clean_clips"], figures["text_free_seconds"]) == (1, 1, 5.6)
    assert figures["false_segments_an_hour"] == round(3600 / 5.6, 1)
    [errors] = figures["errors"]
    assert errors["false_segments"] == [(1.2, 1.52)]
    assert errors["wrong"][1] == {"at": places[1], "label": "none", "wrong_frames": 10, "wrong_origin_frames": 2}


@pytest.mark.parametrize(
    ("labels", "clips", "seconds", "false"),
    [
        ({"10": "none", "90": "none"}, 1, 4, 1),
        ({"0.4s": "none", "3.6s": "none"}, 1, 4, 1),
        ({"0-99": "none"}, 1, 4, 1),
        ({"10": "none", "90": "unsure"}, 0, 0, 0),
        ({"10": "none"}, 0, 0, 0),
        ({"0-24": "none"}, 0, 1, 0),
    ],
)
def test_what_counts_as_text_free(clips_of, scanned, labels, clips, seconds, false):
    figures = report([(clips_of({"a.mp4": labels})[0], found(scanned, (40, 49, "logo")))])
    assert [figures[n] for n in ("text_free_clips", "text_free_seconds", "false_segments")] == [clips, seconds, false]
    assert (figures["clean_clips"], figures["f_measure"], figures["right"]["none"] > 0.8) == (0, None, True)


def test_a_moment_is_the_frame_on_screen_then(clips_of, scanned):
    [clip] = clips_of({"a.mp4": {"1.15s": "none", "1.16s": "overlay", "1.235s": "overlay", "1.24s": "none"}})
    figures = report([(clip, found(scanned, (29, 30, "logo")))])
    assert (figures["frames"], figures["errors"]) == ({"overlay": 2, "scene": 0, "none": 2}, [])


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (b'{"a.mp4": "none",\n}', "line 1: not JSON: Illegal trailing comma"),
        (b'{"a.mp4": {"1": "none"}, "a.mp4": {"2": "none"}}', '"a.mp4" is given twice'),
        (["a.mp4"], "expected an object of clips"),
        ({"c.mp4": "none"}, "1 of its 1 clips are missing"),
        ({"a.mp4": {}}, "a.mp4: it has no labels"),
        ({"a.mp4": {"1": "text"}}, 'not "text"'),
        ({"a.mp4": {"1.5-3": "none"}}, '"1.5-3" is not a frame'),
        ({"a.mp4": {"1": "none", "notes": "dark"}}, '"notes" is not a frame'),
        ({"a.mp4": {"9-3": "none"}}, '"9-3" is not a frame'),
        ({"a.mp4": {"00:00:01:12": "none"}}, "is not a frame"),
        ({"a.mp4": {"1": "none", "2s": "none"}}, "either by frames or by times"),
        ({"a.mp4": {"0-10": "none", "10-20": "scene"}}, '"0-10" and "10-20" overlap'),
        ({"a.mp4": {"100": "none"}}, '"100" is past its end; it has 100 frames'),
        ({"a.mp4": {"4s-5s": "none"}}, "past its end"),
    ],
)
def test_a_faulty_label_is_named(clips_of, scanned, labels, cause):
    with pytest.raises(DataError, match=cause):
        report((clip, scanned) for clip in clips_of(labels))


def test_a_manifest_named_json_is_still_one(tmp_path):
    (tmp_path / "m.json").write_text('{"image": "a.jpg", "has_text": false}')
    assert not holds_clips(tmp_path / "m.json") and holds_clips(ROOT / "samples" / "labels.json")


def test_the_command_scans_with_the_settings_given(vidtext_cli, clip, tmp_path):
    (labels := tmp_path / "l.json").write_text(
        json.dumps({clip.name: {"10": "overlay", "50": "none", "85": "overlay"}})
    )
    assert json.loads(vidtext_cli("eval", labels, "--images", clip.parent).stdout)["f_measure"] == 1
    done = vidtext_cli("eval", labels, "--images", clip.parent, "--roi", "0,0.5,1,1", "--out", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes())["recall"] == 0.5 and "recall 0.500" in done.stderr
    assert "--roi is for labelled video" in vidtext_cli("eval", tmp_path, "--roi", "0,0.5,1,1").stderr


def test_a_damaged_clip_is_never_counted_as_clean(vidtext_cli, ffmpeg, tmp_path):
    whole = ffmpeg("cut.mp4", "-c copy -movflags faststart")
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    (tmp_path / "l.json").write_text('{"cut.mp4": "none"}')
    done = vidtext_cli("eval", tmp_path / "l.json")
    figures = json.loads(done.stdout)
    assert (done.returncode, figures["incomplete"], figures["text_free_clips"]) == (3, ["cut.mp4"], 0)
