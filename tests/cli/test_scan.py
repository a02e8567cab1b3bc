import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pytest
from PIL import Image

from tests.clips import TIMES
from tests.servers import serving

VIDTEXT = [sys.executable, "-m", "vidtext"]


def times_in(text):
    return [(segment["start"], segment["end"]) for segment in json.loads(text)["segments"]]


@pytest.fixture
def host(tmp_path):
    with serving(tmp_path) as server:
        yield server.url.removeprefix("http://")


def test_out_gets_the_json_and_stderr_one_line(vidtext_cli, clip, tmp_path):
    done = vidtext_cli("scan", clip, "--out", tmp_path / "out.json", "--device", "cpu")
    assert (done.returncode, done.stdout, times_in((tmp_path / "out.json").read_text())) == (0, "", TIMES)
    assert done.stderr.startswith("2 tracks and 2 segments") and done.stderr.endswith("on cpu\n")
    assert os.listdir(tmp_path) == ["out.json"]


def test_a_terminal_gets_a_table(clip):
    screen, terminal = pty.openpty()
    process = subprocess.Popen([*VIDTEXT, "scan", clip], stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how a pseudo-terminal ends
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert process.wait() == 0
    assert b"0:00:03.160" in shown and b"top left" in shown and b"vidtext/1" not in shown


def test_times_may_be_given_as_a_clock(vidtext_cli, clip):
    assert times_in(vidtext_cli("scan", clip, "--start", "0:02", "--end", "00:00:03,600").stdout) == [(3.16, 3.6)]


@pytest.mark.parametrize(("name", "pipe"), [("index_at_end.mp4", "/dev/stdin"), ("a.mkv", "-"), ("a.ts", "-")])
def test_a_pipe(vidtext_cli, ffmpeg, name, pipe):
    with subprocess.Popen(["cat", ffmpeg(name, "-c copy")], stdout=subprocess.PIPE) as cat:
        assert times_in(vidtext_cli("scan", pipe, stdin=cat.stdout).stdout) == TIMES


def test_a_url_whose_secrets_are_never_shown(vidtext_cli, ffmpeg, host):
    ffmpeg("a.mkv", "-c copy")
    found, missing = (vidtext_cli("scan", f"http://me:hunter2@{host}/{n}?token=hunter2") for n in ("a.mkv", "b.mkv"))
    assert times_in(found.stdout) == TIMES
    assert missing.returncode == 1 and "404" in missing.stderr
    assert "hunter2" not in found.stdout + found.stderr + missing.stderr


def test_a_playlist_in_a_file_or_a_pipe_fetches_nothing(vidtext_cli, ffmpeg, host, tmp_path):
    ffmpeg("a.ts", "-c copy")
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nhttp://{host}/a.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "a.m3u8").write_text(playlist)
    assert vidtext_cli("scan", f"http://{host}/a.m3u8").returncode == 0
    assert vidtext_cli("scan", tmp_path / "a.m3u8").returncode == 1
    assert vidtext_cli("scan", "-", input=playlist).returncode == 1


UNREADABLE = {
    "absent.mp4": (lambda path: None, "No such file"),
    "folder.mp4": (os.mkdir, "directory"),
    "empty.mp4": (lambda path: path.touch(), "is empty"),
    "page.mp4": (lambda path: path.write_text("<html>Please sign in</html>"), "not a video"),
    "notes.txt": (lambda path: path.write_text("Some notes\n" * 200), "not a video"),
    "huge.png": (lambda path: Image.new("1", (9000, 9000)).save(path), "limit"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_unreadable_input_gets_one_line_and_no_output(vidtext_cli, tmp_path, name):
    make, cause = UNREADABLE[name]
    make(tmp_path / name)
    done = vidtext_cli("scan", name, "--out", "out.json", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr and not (tmp_path / "out.json").exists()


def test_cover_art_is_not_video(vidtext_cli, ffmpeg):
    options = "-map 0 -map 1 -frames:v 1 -c:v png -disposition:v attached_pic"
    done = vidtext_cli("scan", ffmpeg("song.mp3", options, input_options="-f lavfi -i sine=d=1"))
    assert done.returncode == 1 and "only cover art" in done.stderr


@pytest.mark.parametrize(
    "options",
    [
        "--threshold 2",
        "--threshold nan",
        "--min-duration -1",
        "--max-gap soon",
        "--min-text-height 20",
        "--start 3 --end 1",
        "--device tpu",
        "--device cuda:99",
        "--out movie.docx",
        "--roi 0,0.8,1",
        "--roi 0,200,640,360",
        "--exclude top",
    ],
)
def test_bad_usage(vidtext_cli, clip, tmp_path, options):
    done = vidtext_cli("scan", clip, *options.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, os.listdir(tmp_path)) == (2, "", [])


def test_the_output_is_checked_before_the_input_is_opened(vidtext_cli, tmp_path):
    done = vidtext_cli("scan", "absent.mp4", "--out", tmp_path / "no" / "out.json")
    assert done.returncode == 1 and "cannot be written" in done.stderr


def test_an_input_is_never_overwritten(vidtext_cli, clip, tmp_path):
    shutil.copy(clip, tmp_path / "a.mp4")
    (tmp_path / "link.json").symlink_to("a.mp4")
    assert vidtext_cli("scan", "a.mp4", "--out", "link.json", cwd=tmp_path).returncode == 1
    assert (tmp_path / "a.mp4").read_bytes() == clip.read_bytes()


def test_damage_gives_exit_code_3(vidtext_cli, ffmpeg):
    path = ffmpeg("a.mkv", "-c copy")
    os.truncate(path, path.stat().st_size // 2)
    done = vidtext_cli("scan", path)
    assert (done.returncode, times_in(done.stdout)) == (3, TIMES[:1])
    assert "incomplete" in done.stderr


def test_ctrl_c_on_a_stalled_pipe_writes_what_was_found(ffmpeg):
    data = ffmpeg("long.mkv", "-c copy", input_options="-stream_loop 20").read_bytes()
    with subprocess.Popen([*VIDTEXT, "scan", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(data[: len(data) // 2])  # far more than a pipe holds, so this waits for the scan
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        printed = process.stdout.read()
        assert process.wait() == 130
    assert times_in(printed)[:2] == TIMES
    assert json.loads(printed)["status"] == "incomplete" and json.loads(printed)["unread"]


def test_a_full_standard_output_gets_one_line(clip):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*VIDTEXT, "scan", clip, "--end", "0.2"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "vidtext: standard output: cannot be written: No space left on device\n",
    )


def test_the_version(vidtext_cli):
    assert vidtext_cli("--version").stdout == f"vidtext {version('vidtext')}\n"
