import json
import shutil

import pyarrow.parquet
import pytest

import vidtext
from vidtext.core.coverage import summarise
from vidtext.core.records.boxes import Box


def track(kind, start, end, box, path=None):
    return vidtext.Track(1, start, end, 0, 0, 0.9, Box(*box), False, bool(path), start, kind=kind, path=path)


def test_the_shares_of_overlaid_and_of_scene_text_are_apart_and_follow_a_path():
    sign = track("scene", 0, 5, (0, 0, 1, 0.1), [(0, 0, 0, 0.1, 0.1), (5, 0.9, 0, 1, 0.1)])
    tracks = [sign, track("subtitle", 6, 8, (0, 0.8, 0.5, 1)), track("caption", 7, 9, (0, 0.8, 0.5, 1))]
    summary = summarise([(0, 10)], [], tracks, vidtext.Settings(kind="scene"), [])
    assert (summary.time_with_overlaid_text, summary.time_with_scene_text) == (0.3, 0.5)
    assert (summary.area_with_overlaid_text, summary.area_with_scene_text) == pytest.approx((0.03, 0.005), abs=0.0003)
    assert summary.kinds == ["subtitle", "caption", "scene"] and summary.text_free_crop[3] == 1


def test_a_flash_in_a_long_video_is_not_rounded_away():
    summary = summarise([(0, 7200)], [], [track("logo", 1, 1.04, (0, 0, 0.1, 0.1))], vidtext.Settings(), [])
    assert summary.time_with_overlaid_text > 0 and summary.area_with_overlaid_text > 0
    assert summary.time_with_scene_text == summary.area_with_scene_text == 0


def test_the_tables_hold_every_video_and_every_track(clip, scanned, ffmpeg, tmp_path):
    (broken := tmp_path / "broken.mp4").write_text("<html>")
    videos = [shutil.copy(clip, tmp_path), ffmpeg("clean.mp4", "-t 0.2"), broken]

    def tables(given=videos):
        vidtext.scan_many(given, out, parquet=True, workers=1)
        return [pyarrow.parquet.read_table(out / f"summary{name}.parquet") for name in ("", ".tracks")]

    out = tmp_path / "out"
    summary, tracks = tables()
    assert summary["time_with_overlaid_text"].to_pylist() == [scanned.summary.time_with_text, 0, None]
    assert summary["kinds"].to_pylist() == [" ".join(scanned.summary.kinds), "", None]
    found = [(row["path"], row["kind"], row["start"], row["y1"], row["moving"]) for row in tracks.to_pylist()]
    assert found == [(videos[0], one.kind, one.start, one.box.y1, False) for one in scanned.tracks]
    stored = json.loads((out / "clip.mp4.json").read_bytes())
    stored["tracks"][1]["text"] = "مصحح"
    (out / "clip.mp4.json").write_text(json.dumps(stored))
    assert tables()[1]["text"].to_pylist() == [None, "مصحح"]
    assert tables(videos[1:])[1].equals(tracks.slice(0, 0))
