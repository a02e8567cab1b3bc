import json
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pyarrow.parquet
import pytest

import vidtext
from tests.clips import ROOT
from tests.library import assert_as_scanned, make_library, results_in, rows_in, wait_for, workers_of


def start(*words, **options):
    command = [sys.executable, "-m", "vidtext", "batch", *map(str, words)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def skipped_by(*arguments, **options):
    outcomes = []
    vidtext.scan_many(*arguments, progress=lambda outcome, _: outcomes.append(outcome), workers=1, **options)
    return [os.path.basename(outcome.row.path) for outcome in outcomes if outcome.skipped]


def test_a_library_gives_the_results_of_scan_and_a_row_each(vidtext_cli, clip, scanned, tmp_path):
    library, out = make_library(tmp_path / "library", clip, 10), tmp_path / "library" / "out"
    (library / "notes.doc").touch()
    for _ in range(2):  # the second time, its own overlays lie among the inputs
        done = vidtext_cli("batch", library, "--out-dir", out, "--format", "html,srt", "--format", "mp4", "--parquet")
        assert done.returncode == 3 and "1 .doc" in done.stderr
        assert_as_scanned(out, 10, scanned)
    good, *_, broken = rows_in(out)
    assert (good["result"], good["segments"], good["text_free_start"], good["text_free_end"]) == (
        "shelf 0/0.mp4.json",
        "2",
        "0.88",
        "3.16",
    )
    assert [name for name, cell in broken.items() if cell] == ["path", "status", "error"]
    assert pyarrow.parquet.read_table(out / "summary.parquet")["tracks"].to_pylist() == [2] * 9 + [None]
    assert 'href="shelf%201/0.mp4.html"' in (out / "index.html").read_text()
    assert {path.name for path in out.glob("shelf 1/0.*")} == {
        f"0.mp4.{e}" for e in ("json", "html", "srt", "overlay.mp4")
    }


def test_a_second_run_redoes_only_what_changed(clip, tmp_path):
    (library := tmp_path / "library").mkdir()
    a, b, c = (shutil.copy(clip, library / f"{name}.mp4") for name in "abc")
    c.write_bytes(b"")
    out = tmp_path / "out"
    assert skipped_by(library, out) == []
    shutil.copy(ROOT / "samples/no_text.mp4", b)
    shutil.copy(clip, c)
    assert skipped_by(library, out) == ["a.mp4"] and [row["segments"] for row in rows_in(out)] == ["2", "0", "2"]
    (out / "c.mp4.json").unlink()
    assert skipped_by([library, clip], out) == ["a.mp4", "b.mp4"]
    assert rows_in(out)[-1]["result"] == f"_elsewhere/file{clip}.json"
    assert skipped_by(a, out, formats=["srt"], stills=True) == [] and len(os.listdir(out / "a.mp4.stills")) == 2
    assert skipped_by(a, out, vidtext.Settings(min_duration=0.58), stills=True) == []
    assert len(os.listdir(out / "a.mp4.stills")) == 1


def test_odd_names_stay_names(clip, tmp_path):
    (library := tmp_path / "in").mkdir()
    names = ["summary", "a::b [1]*.mp4", "<img src=x>.mp4", os.fsdecode(b"caf\xe9.mp4"), "gst:fakesrc ! x.mp4"]
    videos = [shutil.copy(clip, library / name) for name in names]
    rows = vidtext.scan_many(videos, out := tmp_path / "out", formats=["csv", "html"], parquet=True)
    assert [row.segments for row in rows] == [2] * 5 and len(rows_in(out)) == 5
    assert "<img" not in (out / "index.html").read_text()


def test_a_folder_with_other_files_is_refused(clip, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(vidtext.OutputError, match="other files"):
        vidtext.scan_many(clip, tmp_path)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_no_worker_and_resumes(clip, scanned, tmp_path, number):
    out = tmp_path / "out"
    words = make_library(tmp_path / "library", clip, 40), "--out-dir", out
    with start(*words, start_new_session=True) as process:
        wait_for(lambda: len(results_in(out)) >= 4)
        workers = workers_of(process)
        os.killpg(process.pid, number) if number == signal.SIGINT else process.kill()
        assert "Traceback" not in process.stderr.read()
    wait_for(lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers))
    assert workers and all(json.loads(path.read_bytes()) for path in results_in(out))
    assert (out / "summary.partial.csv").exists() == (number == signal.SIGINT)
    with start(*words) as process:
        assert " 0 were done already" not in process.stderr.read()
    assert_as_scanned(out, 40, scanned)


def test_a_crash_is_retried_and_a_hang_costs_one_file(clip, scanned, tmp_path):
    library, out = make_library(tmp_path / "library", clip, 20), tmp_path / "out"
    with start(library, "--out-dir", out) as process:
        wait_for(lambda: results_in(out))
        workers_of(process)[0].send_signal(signal.SIGSEGV)
        process.communicate()
    assert_as_scanned(out, 20, scanned)
    os.mkfifo(stuck := tmp_path / "stuck.mp4")
    hung, sound = vidtext.scan_many([stuck, library / "shelf 0/0.mp4"], out, deadline=1, workers=1)
    assert (hung.status, sound.status) == ("failed", "complete") and "no progress for 1 s" in hung.error


def test_a_full_disk_stops_the_run_and_loses_nothing(clip, scanned, tmp_path):
    library = make_library(tmp_path / "library", clip, 10)
    (disk := tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=32k none {disk}
        {sys.executable} -m vidtext batch {library} --out-dir {disk}/out; echo $?
        mount -o remount,size=9m {disk}
        {sys.executable} -m vidtext batch {library} --out-dir {disk}/out; echo $?
        cp -r {disk}/out {tmp_path}"""
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["1", "3"] and "disk is full" in done.stderr, done.stderr
    assert_as_scanned(tmp_path / "out", 10, scanned)


def test_a_worker_ends_with_its_parent_though_its_parents_id_stays_as_on_windows():
    with subprocess.Popen(["sleep", "600"]) as parent:
        program = f"""if True:
            import os, time
            from vidtext.batch.workers import serve_only
            os.getppid = lambda: {parent.pid}
            serve_only({parent.pid}, None)
            print(flush=True)
            time.sleep(60)"""
        worker = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE)
        assert worker.stdout.readline() and worker.poll() is None
        parent.kill()
    assert worker.wait() == 1
