"""Putting frames off changes no number, time, picture or result."""

import random
import subprocess
import sys
import threading

import av
import pytest
from av.video.frame import PictureType

import vidtext
from tests.clips import FRAMES, frames_of
from tests.sources.test_numbering import ENCODINGS, X264
from vidtext import Frame
from vidtext.exporting.rereading import Rereading
from vidtext.sources import deferring
from vidtext.sources.deferring import SparePicture
from vidtext.sources.replay import Replay
from vidtext.sources.video import Video

X265 = "-c:v libx265 -preset ultrafast -x265-params keyint=25:log-level=0"
WITH_SPARE_FRAMES = ENCODINGS | {
    "slices.flv": f"{X264}:slices=3 -r 30000/1001",
    "deep.mp4": f"{X264}:bframes=8 -pix_fmt yuv420p10le",
    "hevc.ts": X265,
    "closed.ts": "-c:v mpeg2video -bf 2 -flags +cgop -sc_threshold 1000000000",
    "fields.mov": "-c:v mpeg2video -bf 2 -flags +ilme+ildct -pix_fmt yuv422p",
    "uneven.mkv": "-c:v mpeg2video -bf 2 -vf \"select='not(between(n,30,70))'\" -fps_mode vfr",
    "layers.mkv": f"{X265}:temporal-layers=3",
}
WITHOUT = {
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8",
    "av1.mkv": "-c:v libsvtav1 -preset 12",
    "no_stamps.avi": X264,
    "bare.h264": X264,
}
SMALL = "-s 320x180"


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    monkeypatch.setattr(deferring, "LEAST_PIXELS", 0)


def frames_in(path, stride_s=0.2):
    video = Video(str(path))
    video.stride_s = stride_s
    return (item for item in video.read() if isinstance(item, Frame))


def is_put_off(frame):
    return isinstance(frame.picture, SparePicture) and bool(frame.picture.spare.group)


def shown(frames):
    return sorted((f.index, f.time_s, f.duration_s, f.picture.luma().tobytes()) for f in frames)


def scan_of_everything(path, scorer, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deferring, "CODECS", ())
        return vidtext.scan(path, scorer=scorer, **options)


@pytest.mark.parametrize("name", WITH_SPARE_FRAMES | WITHOUT)
def test_the_result_is_that_of_decoding_everything(ffmpeg, scorer, name):
    path = ffmpeg(name, f"{(WITH_SPARE_FRAMES | WITHOUT)[name]} {SMALL}")
    frames, result = list(frames_in(path)), vidtext.scan(path, scorer=scorer)
    put_off = {frame.index for frame in frames if is_put_off(frame)}
    assert len(put_off) > 0.15 * len(frames) if name in WITH_SPARE_FRAMES else not put_off
    assert shown(frames) == shown(frames_in(path, 0))
    assert result.segments and result == scan_of_everything(path, scorer)
    assert not put_off & {number for moment in result.timeline for number in moment.scored_frames}


def test_an_edge_at_a_key_frame_needs_no_going_back(ffmpeg, scorer, monkeypatch):
    edges = "+".join(f"eq(n,{number})" for first, last in FRAMES for number in (first, last + 1))
    path = ffmpeg("a.mp4", f"{X264} -force_key_frames expr:{edges} -forced-idr 1 {SMALL}")
    assert any(map(is_put_off, frames_in(path)))
    monkeypatch.delattr(Replay, "frame")
    assert frames_of(vidtext.scan(path, scorer=scorer)) == FRAMES


@pytest.mark.parametrize(("size", "is_rough"), [("1280x720", True), ("960x540", False)])
def test_only_large_frames_that_no_other_needs_are_ever_rough(ffmpeg, scorer, size, is_rough):
    path = ffmpeg("a.mp4", f"{X264} -s {size} -crf 34 -t 1")
    (video := Video(str(path))).may_be_rough = True
    for exact, rough in zip(exacts := list(frames_in(path, 0)), roughs := list(video.read()), strict=True):
        assert exact.picture.frame.pict_type == PictureType.B or shown([exact]) == shown([rough])
    assert (shown(exacts) != shown(roughs)) == is_rough
    assert frames_of(vidtext.scan(path, scorer=scorer)) == FRAMES[:1]


def test_frames_may_be_looked_at_as_they_come_or_in_any_order(ffmpeg):
    path = ffmpeg("a.mp4", f"{X264}:open-gop=1 {SMALL}")
    frames = list(frames_in(path))
    random.Random(0).shuffle(frames)
    assert shown(frames) == shown(frames_in(path)) == shown(frames_in(path, 0))


def test_so_they_may_in_a_trimmed_file_a_late_start_a_join_and_a_stream_with_no_whole_key_frames(ffmpeg):
    path = ffmpeg("a.ts", f"{X264} {SMALL}")
    trimmed = ffmpeg("trimmed.mp4", "-c copy", ffmpeg("a.mp4", "-c copy", path), "-ss 0.5")
    refreshed = ffmpeg("refreshed.mp4", f"{X264}:intra-refresh=1 {SMALL}")
    data = path.read_bytes()
    path.write_bytes(data[: 3 * 188] + data[len(data) // 376 * 188 :] + data)
    for video in trimmed, path, refreshed:
        frames = list(frames_in(video))
        assert any(map(is_put_off, frames)) and shown(frames) == shown(frames_in(video, 0))


def without_its_reordering(sequence):
    """x264's parameters end with the limits on its stream, and Apple's do not have them."""
    bits = "".join(f"{byte:08b}" for byte in sequence)
    flag = bits.rindex("1111" + 2 * "0001010")  # the flag, three of no limit, and a motion of 2**9 either way
    bits = (bits[:flag] + "01").ljust(len(bits), "0")
    return int(bits, 2).to_bytes(len(sequence))


def test_a_stream_need_not_state_its_reordering(ffmpeg):
    path = ffmpeg("a.mp4", f"{X264}:mvrange=128 -s 160x96")
    with av.open(path) as container:
        header = container.streams.video[0].cctx.extradata
    sequence = header[8 : 8 + int.from_bytes(header[6:8])]
    path.write_bytes(path.read_bytes().replace(sequence, without_its_reordering(sequence)))
    for was_probed in True, False:
        frames = list(frames_in(path))
        replay = next(frame.picture.replay for frame in frames if is_put_off(frame))
        replay._reorder_depth *= was_probed
        assert shown(frames) == shown(frames_in(path, 0))
    assert replay._reorder_depth == deferring.REORDERED_PACKETS


def test_a_window_and_any_threads_give_the_same_too(ffmpeg, scorer):
    path = ffmpeg("a.mp4", f"{X264} {SMALL}")
    for options in {"start": 2.1, "end": 3.9}, {"threads": 1}, {"threads": 7}:
        assert vidtext.scan(path, scorer=scorer, **options) == scan_of_everything(path, scorer, **options)


def test_stills_and_rows_of_frames_are_the_same_too(ffmpeg, scorer, tmp_path, monkeypatch):
    result = vidtext.scan(ffmpeg("a.mp4", f"{X264} {SMALL}"), scorer=scorer)

    def exported(folder):
        folder.mkdir()
        vidtext.export(result, vidtext.Outputs([folder / "a.csv"], per_frame=True, stills=folder / "stills"))
        return {path.name: path.read_bytes() for path in [folder / "a.csv", *folder.glob("stills/*g")]}

    some = exported(tmp_path / "some")
    monkeypatch.setattr(deferring, "CODECS", ())
    assert len(some) > 2 and some == exported(tmp_path / "all")


@pytest.mark.parametrize("name", ["variable.mp4", "open.mkv", "interlaced.ts", "mpeg2.mxf"])
def test_the_times_that_a_file_states_are_those_of_its_frames(ffmpeg, scorer, monkeypatch, name):
    path = ffmpeg(name, f"{ENCODINGS[name]} -s 160x96")
    video = Rereading(vidtext.scan(path, scorer=scorer), str(path), None, threading.Event())
    decoded = [(frame.index, pytest.approx(frame.time_s)) for frame in video.frames()]
    monkeypatch.delattr(Rereading, "items")
    assert [tuple(edge) for edge in video.edges()] == decoded


def test_a_pipe_gets_exact_edges(ffmpeg):
    path = ffmpeg("a.ts", f"{X264} -s 960x540")
    command = [sys.executable, "-m", "vidtext", "scan", "-", "--out", out := path.with_suffix(".json")]
    subprocess.run(command, input=path.read_bytes(), check=True)
    assert frames_of(vidtext.read_result(out)) == FRAMES


def test_a_batch_puts_frames_off_and_a_scan_of_every_frame_does_not(ffmpeg, scorer, tmp_path):
    """Only a decoder can see this damage, and it is far from any edge."""
    path = ffmpeg("a.mp4", NOISY.replace(SMALL, "-s 960x540"))
    damaged(path, range(51, 60), lambda data: data[:5] + b"\x55" * (len(data) - 5))
    assert [row.status for row in vidtext.scan_many(path, tmp_path / "out")] == ["complete"]
    assert vidtext.scan(path, vidtext.Settings(every_frame=True), scorer=scorer).status == "incomplete"


def test_nothing_is_put_off_while_every_group_is_looked_into(ffmpeg):
    path = ffmpeg("long.mp4", "-c copy", ffmpeg("a.mp4", f"{X264} -s 160x96"), "-stream_loop 13")
    put_off = set()
    for frame in frames_in(path):
        put_off |= {frame.index // 100} if is_put_off(frame) else set()
        if frame.index < 400:
            frame.picture.luma()
    assert put_off == {0, 1, 2, 12, 13}  # it learns 256 frames late, and remembers 750


def damaged(path, looked_at, change):
    """Of a frame that would be put off, at an edge of text or far from any. Gives that frame's time."""
    times_s = [frame.time_s for frame in frames_in(path) if is_put_off(frame) and frame.index in looked_at]
    with av.open(path) as container:
        packet = next(p for p in container.demux(video=0) if float(p.pts * p.time_base) == pytest.approx(times_s[0]))
        data, at, size = bytearray(path.read_bytes()), packet.pos, packet.size
    data[at : at + size] = change(data[at : at + size])
    path.write_bytes(data)
    return times_s[0]


NOISY = f"{X264}:scenecut=0 {SMALL} -vf noise=alls=8:allf=t -qp 16"
HOLES = {
    "all": lambda data: bytes(len(data)),
    "head": lambda data: b"\x7f" * 8 + data[8:],
    "tail": lambda data: data[:40] + bytes(len(data) - 40),
}


@pytest.mark.parametrize("hole", HOLES)
def test_a_hole_in_a_frame_that_nobody_looks_at_is_reported_all_the_same(ffmpeg, scorer, hole):
    damaged(path := ffmpeg("a.mp4", NOISY), range(51, 60), HOLES[hole])
    result = vidtext.scan(path, scorer=scorer)
    assert result.status == "incomplete" and result == scan_of_everything(path, scorer)


@pytest.mark.parametrize("hole", HOLES)
def test_so_is_one_in_mpeg2(ffmpeg, scorer, hole):
    path = ffmpeg("a.mp4", f"-c:v mpeg2video -bf 2 -q 2 {SMALL} -vf noise=alls=8:allf=t")
    damaged(path, range(51, 60), HOLES[hole])
    assert vidtext.scan(path, scorer=scorer) == scan_of_everything(path, scorer)


def test_the_last_frames_are_always_decoded(ffmpeg):
    frames = list(frames_in(ffmpeg("a.mp4", f"{X264} -s 160x96")))
    assert any(map(is_put_off, frames)) and not any(map(is_put_off, frames[-10:]))


def test_damage_that_only_decoding_shows_is_reported_once_the_frame_is_looked_at(ffmpeg, scorer):
    time_s = damaged(path := ffmpeg("a.mp4", NOISY), [7], lambda data: data[:5] + b"\x55" * (len(data) - 5))
    for settings in vidtext.Settings(), vidtext.Settings(every_frame=True):
        assert any(start <= time_s < end for start, end in vidtext.scan(path, settings, scorer=scorer).unread)
