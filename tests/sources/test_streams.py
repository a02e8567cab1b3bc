"""Joined recordings, several streams and pages: none of them hides text."""

import io
import json
import subprocess

import pytest
from PIL import Image

import vidtext
from samples.make import Cue, draw_frame, write_clip
from tests.clips import CUES, FRAMES, TIMES, frames_of, spans_of, times_of
from vidtext.sources.joins import Parts

JOINS = {
    "pid": "-c copy -mpegts_start_pid 512",
    "programme": "-c copy -mpegts_start_pid 512 -mpegts_pmt_start_pid 900 -mpegts_service_id 7 -output_ts_offset 99",
    "codec": "-c:v mpeg2video -q:v 3",
}
BLANK = "-f lavfi -i color=gray:s=320x180:r=25:d=4"
TWO_STREAMS = "-map 0 -map 1 -c:v:0 libx264 -preset ultrafast -c:v:1 copy -disposition:v:1 0"


def joined(ffmpeg, options):
    first, path = ffmpeg("a.ts", "-c copy").read_bytes(), ffmpeg("b.ts", options)
    path.write_bytes(first + path.read_bytes() + first)
    return path


@pytest.mark.parametrize("change", JOINS)
def test_the_video_is_followed_across_a_join(ffmpeg, scorer, change):
    result = vidtext.scan(joined(ffmpeg, JOINS[change]), scorer=scorer)
    assert (result.status, result.source.other_streams) == ("complete", [])
    assert frames_of(result) == [(first + n, last + n) for n in (0, 100, 200) for first, last in FRAMES]
    assert times_of(result) == [pytest.approx((start + n, end + n)) for n in (0, 4, 8) for start, end in TIMES]


def test_a_join_is_followed_on_a_pipe_and_in_a_watch(ffmpeg, scorer):
    path = joined(ffmpeg, JOINS["programme"])
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        piped = vidtext.scan(f"/dev/fd/{cat.stdout.fileno()}", scorer=scorer)
    assert len(piped.segments) == 6 and spans_of(vidtext.watch(path, scorer=scorer)) == times_of(piped)


@pytest.mark.parametrize("step", [1, 187, 5000])
def test_the_cut_does_not_depend_on_how_the_bytes_arrive(ffmpeg, step):
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(min(size, step))

    file = Trickle(data := joined(ffmpeg, JOINS["programme"]).read_bytes())
    parts, pieces = Parts(io.BytesIO.read(file, 2048), file), []
    while not pieces or parts.advance():
        pieces.append(b"".join(iter(lambda: parts.read(4096), b"")))
    assert len(pieces) == 3 and b"".join(pieces) == data


@pytest.mark.parametrize(("name", "options"), [("a.mkv", ""), ("a.mp4", ""), ("a.ts", "-program st=0 -program st=1")])
def test_the_players_stream_is_scanned_and_the_others_are_listed(ffmpeg, scorer, name, options):
    path = ffmpeg(name, f"{TWO_STREAMS} {options}", input_options=BLANK)
    plain, second, every = (
        vidtext.scan(path, scorer=scorer, **how) for how in ({}, {"stream": 1}, {"every_stream": True})
    )
    assert (plain.segments, plain.source.stream, [s.number for s in plain.source.other_streams]) == ([], 0, [1])
    assert (frames_of(second), frames_of(every), every.source.stream) == (FRAMES, FRAMES, 1)
    with pytest.raises(vidtext.UsageError, match="no stream 2, only 0, 1"):
        vidtext.scan(path, scorer=scorer, stream=2)


def test_the_default_stream_is_the_players_and_outputs_read_the_same_one(ffmpeg, scorer, tmp_path):
    path = ffmpeg("a.mkv", f"{TWO_STREAMS} -disposition:v:0 0 -disposition:v:1 default", input_options=BLANK)
    assert vidtext.scan(path, scorer=scorer).source.stream == 1
    vidtext.export(
        vidtext.scan(path, scorer=scorer, stream=0), vidtext.Outputs([tmp_path / "a.png", tmp_path / "a.json"])
    )
    assert Image.open(tmp_path / "a.png").size == (320, 180)
    assert vidtext.read_result(tmp_path / "a.json").source.other_streams[0].width == 640


def test_fail_on_text_finds_a_flash_in_a_second_stream(vidtext_cli, ffmpeg, tmp_path):
    flash = write_clip(tmp_path / "flash.mp4", (draw_frame(n, [Cue(11, 13, "Buy now")]) for n in range(20)))
    path = ffmpeg("a.mkv", f"{TWO_STREAMS} -t 0.8", flash, BLANK)
    done = vidtext_cli("scan", path, "--fail-on-text")
    assert (done.returncode, json.loads(done.stdout)["segments"][0]["first_frame"]) == (4, 11)
    assert "video stream 1 alone; --stream chooses another: 0 (320x180)" in done.stderr
    with path.open("rb") as file:
        assert vidtext_cli("scan", "-", "--fail-on-text", stdin=file).returncode == 1


def test_every_page_of_a_tiff(scorer, tmp_path):
    blank, path = draw_frame(0, []), tmp_path / "pages.tif"
    blank.save(path, save_all=True, append_images=[draw_frame(10, CUES), blank.resize((300, 400)).convert("L")])
    result = vidtext.scan(path, scorer=scorer)
    assert (result.status, frames_of(result), result.source.frames) == ("complete", [(1, 1)], 3)
    path.write_bytes(path.read_bytes()[:700_000])
    assert vidtext.scan(path, scorer=scorer).status == "incomplete"
