import json
import shutil

import pytest
import srt

from tests.clips import CUES, ROOT

ALL = ["a.json", "a.srt", "a.vtt", "a.csv", "a.edl", "a.html", "a.png"]


def outs(names):
    return [word for name in names for word in ("--out", name)]


def test_export_makes_what_scan_makes_even_after_a_move(vidtext_cli, clip, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    shutil.copy(clip, first)
    assert vidtext_cli("scan", clip.name, *outs(ALL), cwd=first).returncode == 0
    assert vidtext_cli("export", first / "a.json", *outs(ALL), cwd=second).returncode == 0
    made_later = {name: (second / name).read_bytes() for name in ALL}
    assert (link := b'"../first/clip.mp4", ') in made_later["a.html"]  # for the report's player
    assert [name for name in ALL if (first / name).read_bytes() != made_later[name].replace(link, b"")] == []


def test_ocr_turns_burned_in_text_into_subtitles(vidtext_cli, clip, tmp_path):
    assert vidtext_cli("scan", clip, "--ocr", "--out", tmp_path / "a.srt").returncode == 0
    assert [cue.content for cue in srt.parse((tmp_path / "a.srt").read_text())] == [cue.text for cue in CUES]


def test_only_an_overlay_is_overwritten_by_an_overlay(vidtext_cli, clip, tmp_path):
    other = shutil.copy(clip, tmp_path / "other.mp4")
    refused = vidtext_cli("scan", clip, "--out", other)
    assert (refused.returncode, other.read_bytes()) == (1, clip.read_bytes())
    for name in "a.mp4", "a.mp4", "a.mkv", "a.mkv":
        assert vidtext_cli("scan", clip, "--end", "0.2", "--out", tmp_path / name).returncode == 0


def test_pictures_cannot_come_from_a_pipe(vidtext_cli, tmp_path):
    done = vidtext_cli("scan", "-", "--out", tmp_path / "a.html", input="")
    assert done.returncode == 2 and "pipe" in done.stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: fields.update(format="vidtext/9"), "not a vidtext/1 result"),
        (lambda fields: fields["tracks"][0].update(start="soon"), "tracks[0].start"),
        (lambda fields: fields["source"].update(path="gone.mp4"), "--video"),
        (lambda fields: fields["source"].update(path="http://127.0.0.1:9/a.mp4"), "--video"),
        (lambda fields: fields["source"].update(width=1280), "not the video that was scanned"),
    ],
)
def test_a_result_that_cannot_be_used(vidtext_cli, scanned, tmp_path, change, cause):
    change(fields := json.loads(scanned.to_json()))
    (tmp_path / "a.json").write_text(json.dumps(fields))
    done = vidtext_cli("export", tmp_path / "a.json", "--out", tmp_path / "a.mp4")
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["a.json"])
    assert cause in done.stderr


def test_the_summary_points_to_a_logo_that_covers_everything(vidtext_cli):
    plain, ignoring = (
        vidtext_cli("scan", ROOT / "samples/channel.mp4", *more) for more in ([], ["--ignore-persistent"])
    )
    assert "--ignore-persistent" in plain.stderr and "--ignore-persistent" not in ignoring.stderr
    assert [len(json.loads(run.stdout)["segments"]) for run in (plain, ignoring)] == [1, 3]


def test_fail_on_text_passes_only_a_whole_clean_scan(vidtext_cli, ffmpeg, clip):
    clean = ROOT / "samples" / "no_text.mp4"
    cut = ffmpeg("cut.mkv", "-c copy", clean)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    runs = [vidtext_cli("scan", video, "--fail-on-text") for video in (clean, clip, cut)]
    assert [run.returncode for run in runs] == [0, 4, 3]
    summaries = [json.loads(run.stdout)["summary"] for run in runs]
    assert [summary["text_free_crop"] for summary in summaries[::2]] == [[0, 0, 1, 1], None]
    assert summaries[1]["text_free_intervals"] == [[0, 0.32], [0.88, 3.16], [3.76, 4]]
    assert summaries[2]["text_free_intervals"][-1][1] < 6
