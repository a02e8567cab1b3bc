"""A second run makes what is due, and spares what the user has edited."""

import json
import os
import shutil
import time

import pytest

import vidtext
from tests.clips import ROOT
from tests.library import changes, contents, rows_in
from vidtext.batch.folder import Folder
from vidtext.batch.ledger import Ledger

STORED = ROOT / "tests/stored/batch-0.2.0"
AS_STORED = {"formats": ["srt"], "stills": True, "style": vidtext.Outputs(videosubfinder_names=True, ocr=True)}


def correct(path, old=b"0", new=b"1"):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(tmp_path, out):
    """Gives the outputs that a batch of `tmp_path/videos` has changed."""
    (tmp_path / "videos").mkdir()

    def run(*settings, **options):
        before = contents(out)
        rows = vidtext.scan_many(tmp_path / "videos", out, *settings, workers=1, device="cpu", **options)
        assert [row.error for row in rows] == [None] * len(rows)
        return changes(before, out)

    return run


def test_only_what_is_missing_or_out_of_date_is_made(run, clip, tmp_path, out):
    shutil.copy(clip, tmp_path / "videos/a.mp4")
    run(formats=["srt", "csv"], stills=True)
    correct(out / "a.mp4.srt")
    correct(out / "a.mp4.json", b'"text": null', b'"text": "My words"')
    assert run(formats=["srt", "csv", "vtt"], stills=True) == {"a.mp4.vtt"}
    assert "My words" in (out / "a.mp4.vtt").read_text()
    shutil.rmtree(out / "a.mp4.stills")
    assert run(formats=["srt", "csv"], stills=True, style=vidtext.Outputs(per_frame=True)) == {
        "a.mp4.stills",
        "a.mp4.csv",
    }
    assert len(os.listdir(out / "a.mp4.stills")) == 2


def test_an_edited_file_that_is_out_of_date_gets_the_new_one_beside_it(run, clip, tmp_path, out, caplog):
    shutil.copy(clip, video := tmp_path / "videos/a.mp4")
    run(**(options := {"formats": ["srt", "vtt"], "stills": True}))
    still = min((out / "a.mp4.stills").iterdir())
    for path in out / "a.mp4.srt", out / "a.mp4.json", out / "summary.csv", still:
        correct(path)
    shutil.copy(ROOT / "samples/no_text.mp4", video)
    assert run(**options) == {"a.mp4.new.json", "a.mp4.new.srt", "a.mp4.vtt", "a.mp4.stills", "summary.new.csv"}
    assert list((out / "a.mp4.stills").iterdir()) == [still] and "a.mp4.srt may have been edited" in caplog.text
    assert '"a.mp4.new.json"' in (out / "summary.new.csv").read_text("utf-8")
    assert run(**options) == set()
    for name in "a.mp4.srt", "a.mp4.json", "summary.csv":
        (out / name).unlink()
    run(**options)
    assert not list(out.glob("*.new.*")) and [row["tracks"] for row in rows_in(out)] == ["0"]


def test_what_a_killed_worker_published_is_not_taken_for_the_users(tmp_path, out, monkeypatch):
    (folder := Folder(str(out))).claim(["a.mp4"], [])

    def publish(text):
        (file := tmp_path / "new").write_text(text)
        ledger = Ledger(folder, "a")
        return ledger.publish({".srt": file}, ledger.places_for({".srt": file}), {".srt": [text]}, {})

    def publish_and_die(file, name):
        Folder.publish(folder, file, name)
        if name == "a.srt":
            raise SystemExit

    with folder.working():
        publish("first")
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(folder, "publish", publish_and_die)
            publish("second")
        assert Ledger(folder, "a").due({".srt": ["first"]})
        assert (publish("third"), (out / "a.srt").read_text()) == ((), "third")


def test_what_a_lost_worker_left_goes_even_if_its_video_is_done(run, clip, tmp_path, out):
    shutil.copy(clip, tmp_path / "videos")
    run(progress=lambda *_: (out / ".work/lost").mkdir())
    assert not (out / ".work").exists()


@pytest.fixture
def restore(run, tmp_path, out, scorer):
    """Puts the stored folder and its videos where 0.2.0 would have left them, with the times that Git does not keep."""

    def restore(same_model, with_times=True):
        for name in "subtitles.mp4", "no_text.mp4":
            os.utime(shutil.copy(ROOT / "samples" / name, tmp_path / "videos"), (1_700_000_000,) * 2)
        shutil.copytree(STORED, out)
        correct(out / "vidtext-batch.json", b'"srv"', json.dumps(tmp_path.parts[1:])[1:-1].encode())
        for record in out.glob(".done/*"):
            model = json.loads(record.read_bytes())["scan"]["model"]
            correct(record, model.encode(), scorer.model.sha256.encode() if same_model else b"another")
        (out / ".work").mkdir()
        started_s = time.time() - 1000
        for delay_s, pattern in enumerate(["**/*", "*.mp4.*", "*.stills/*", ".done/*", "summary.csv", ".work"]):
            for path in out.glob(pattern):
                os.utime(path, (started_s + delay_s * with_times,) * 2)
        correct(out / "subtitles.mp4.srt", b"Wait!", b"Stop!")

    return restore


def test_a_folder_of_the_second_release_resumes_whole(restore, run, out):
    restore(same_model=True)
    outcomes = []
    assert run(**AS_STORED, progress=lambda outcome, _: outcomes.append(outcome)) == {"summary.csv", ".replaced"}
    assert [outcome.skipped for outcome in outcomes] == [True, True]
    resumed = rows_in(out)
    assert run(**AS_STORED | {"formats": ["srt", "vtt"]}) == {"subtitles.mp4.vtt", "no_text.mp4.vtt", "summary.csv"}
    for row, stored in zip(resumed + rows_in(out), 2 * rows_in(STORED), strict=True):
        assert row.items() >= (stored | {"path": row["path"]}).items()
    assert all(row["area_with_text"] for row in rows_in(out))  # the new column, now that the results have been read
    assert "We set out before the sun was up." in (out / "subtitles.mp4.vtt").read_text()


@pytest.mark.parametrize("with_times", [True, False])
def test_a_new_model_destroys_nothing_in_a_folder_of_the_second_release(restore, run, out, with_times):
    restore(same_model=False, with_times=with_times)
    correct(out / "summary.csv")
    before = {name: data for name, data in contents(out).items() if not name.startswith(".done")}
    run(formats=["srt"], stills=True)
    after = contents(out)
    assert all(data in (after.get(name), after.get(f".replaced/{name}")) for name, data in before.items())
    assert all(after[name] == before[name] for name in ("subtitles.mp4.srt", "summary.csv"))
    assert {"subtitles.mp4.new.srt", "summary.new.csv"} <= after.keys()
    assert (after["subtitles.mp4.json"] != before["subtitles.mp4.json"]) == with_times
    assert ("subtitles.mp4.new.json" in after) != with_times
