"""Lost frames are reported as unread, never as free of text."""

import av
import pytest

import vidtext
from tests.clips import TIMES, times_of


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
