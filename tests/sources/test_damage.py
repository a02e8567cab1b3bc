"""Lost frames are reported as unread, never as free of text."""

import csv

import av
import pytest

import vidtext
from samples.make import draw_frame
from tests.clips import CUES, ROOT, SAMPLE, TIMES, spans_of, times_of


def byte_at(path, time_s):
    with av.open(path) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size and packet.pos is not None]
    return packets[round(time_s / 4 * len(packets))].pos


def is_unread(result, time_s):
    return any(start <= time_s < end for start, end in result.unread)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.avi"])
def test_a_download_that_stopped(ffmpeg, scorer, name):
    path = ffmpeg(name, "-c:v libx264 -g 25 -movflags +faststart")
    path.write_bytes(path.read_bytes()[: byte_at(path, 2.5) + 20])
    result = vidtext.scan(path, scorer=scorer)
    assert (result.status, times_of(result)) == ("incomplete", TIMES[:1])
    assert result.unread == [(pytest.approx(2.3, abs=0.35), pytest.approx(4, abs=0.1))]


@pytest.mark.parametrize("lost", [(1.3, 2.5), (1, 2)])
@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg2video"])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_the_scan_goes_on_past_a_hole(ffmpeg, scorer, name, codec, lost):
    path = ffmpeg(name, f"-c:v {codec} -g 25 -b:v 400k -x265-params log-level=none -cluster_time_limit 500")
    data, first, last = bytearray(path.read_bytes()), *(byte_at(path, time_s) for time_s in lost)
    data[first:last] = bytes(last - first)
    path.write_bytes(data)
    result = vidtext.scan(path, scorer=scorer)
    assert (result.status, times_of(result)[-1]) == ("incomplete", TIMES[-1])
    assert is_unread(result, 1.5) and is_unread(result, 1.8)
    assert not is_unread(result, 0.5)


def test_a_recording_that_starts_between_key_frames_is_sound(ffmpeg, scorer):
    path = ffmpeg("a.ts", "-c copy")
    data = path.read_bytes()
    path.write_bytes(data[: byte_at(path, 0)] + data[byte_at(path, 1.5) :])
    result = vidtext.scan(path, scorer=scorer)
    assert (result.status, len(result.segments)) == ("complete", 1)


def test_a_file_with_no_sound_frame_is_refused(ffmpeg, scorer):
    path = ffmpeg("a.mp4", "-c copy -movflags +faststart")
    path.write_bytes(path.read_bytes()[: byte_at(path, 0)])
    with pytest.raises(vidtext.SourceError, match="no frame"):
        vidtext.scan(path, scorer=scorer)


@pytest.fixture
def always_flagged(ffmpeg):
    """One group of pictures, with a loss soon after its start, so that all of its text is in damaged frames."""
    path = ffmpeg("a.ts", "-c:v libx264 -preset ultrafast -g 999 -sc_threshold 0 -qp 20")
    data, at = path.read_bytes(), byte_at(path, 0.12)
    path.write_bytes(data[:at] + data[at + 188 :])
    return path


def test_text_in_damaged_frames_is_reported_and_their_time_is_never_free(always_flagged, scorer, tmp_path):
    result = vidtext.scan(always_flagged, scorer=scorer)
    assert (result.unread, times_of(result)) == ([(pytest.approx(0.1, abs=0.1), 4)], TIMES)
    assert all(end <= result.unread[0][0] for _, end in result.summary.text_free_intervals)
    paths = [tmp_path / f"a.{suffix}" for suffix in ("csv", "html", "edl", "srt", "png", "mp4")]
    vidtext.export(result, vidtext.Outputs(paths, per_frame=True))
    rows = {row["frame"]: row["text"] for row in csv.DictReader(paths[0].read_text("utf-8-sig").splitlines())}
    assert (rows["10"], rows["50"]) == ("1", "")


def test_a_watch_reports_the_same_text_and_the_gap(always_flagged, scorer):
    notices = list(vidtext.watch(always_flagged, scorer=scorer))
    assert (spans_of(notices), spans_of(notices, "gap")) == (TIMES, [(pytest.approx(0.1, abs=0.1), 4)])
    assert all(n.interrupted for n in notices if n.event == "text_end")


def test_a_matroska_file_is_unfinished_until_its_writer_has_closed_it(clip, scorer, tmp_path):
    with av.open(clip) as source, (path := tmp_path / "a.mkv").open("wb", 0) as file:
        out = av.open(file, "w", options={"cluster_time_limit": "500", "flush_packets": "1"})
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            out.mux(packet)
        early = vidtext.scan(path, scorer=scorer)
        out.close()
    assert (early.status, times_of(early)[0]) == ("incomplete", TIMES[0])
    assert vidtext.scan(path, scorer=scorer).status == "complete"


def test_matroska_that_was_written_as_a_stream_is_whole_unless_it_is_cut(ffmpeg, scorer):
    path = ffmpeg("a.mkv", "-c copy -live 1 -seekable 0")
    assert vidtext.scan(path, scorer=scorer).status == "complete"
    path.write_bytes(path.read_bytes()[: byte_at(path, 2.5) + 20])
    assert vidtext.scan(path, scorer=scorer).status == "incomplete"


def test_a_file_that_grows_during_the_scan_is_incomplete(ffmpeg, scorer):
    path = ffmpeg("a.ts", "-c copy")
    with path.open("ab", 0) as file:
        null_packet = b"\x47\x1f\xff\x10".ljust(188, b"\xff")
        assert vidtext.scan(path, scorer=scorer, progress=lambda *_: file.write(null_packet)).status == "incomplete"


@pytest.mark.parametrize("number", [0, 10, 19])
def test_one_lost_frame_among_key_frames_is_unread(ffmpeg, scorer, number):
    path = ffmpeg("a.mov", "-t 0.8 -c:v mjpeg -s 160x96")
    with av.open(path) as container:
        at, size = [(packet.pos, packet.size) for packet in container.demux()][number]
    data = path.read_bytes()
    path.write_bytes(data[:at] + bytes(size) + data[at + size :])
    assert vidtext.scan(path, scorer=scorer).unread == [pytest.approx((number / 25, (number + 1) / 25))]


def test_a_damaged_scan_by_an_earlier_version_keeps_its_frames_and_numbers(tmp_path):
    with av.open(SAMPLE) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    data = bytearray(SAMPLE.read_bytes())
    data[places[60] : places[70]] = bytes(places[70] - places[60])
    (tmp_path / "a.mp4").write_bytes(data)
    result = vidtext.read_result(ROOT / "tests/stored/result-damaged-0.2.0.json")
    vidtext.export(result, vidtext.Outputs([tmp_path / "a.csv"], per_frame=True), video=tmp_path / "a.mp4")
    rows = [row for row in csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()) if row["frame"]]
    times = {int(row["frame"]): float(row["time"]) for row in rows}
    assert len(rows) == result.run.scanned_frames and all(times[s.first_frame] == s.start for s in result.segments)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_photo_that_is_cut_off_is_incomplete_and_one_with_a_tail_is_not(scorer, tmp_path, progressive):
    path = tmp_path / "a.jpg"
    draw_frame(10, CUES).save(path, progressive=progressive, comment=b"as in a thumbnail \xff\xd9")
    whole = path.read_bytes()
    for data, status in (whole + bytes(99), "complete"), (whole[: len(whole) // 2], "incomplete"):
        path.write_bytes(data)
        assert vidtext.scan(path, scorer=scorer).status == status
