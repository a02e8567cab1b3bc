"""A frame has the same number whichever others are decoded."""

import av
import pytest

from tests.sources.test_damage import byte_at
from vidtext import Frame
from vidtext.sources.decoding import Decoder
from vidtext.sources.video import Video

X264 = "-c:v libx264 -preset veryfast -x264-params keyint=25:b-adapt=0"
ENCODINGS = {
    "closed.mp4": X264,
    "open.mkv": f"{X264}:open-gop=1",
    "interlaced.ts": f"{X264}:tff=1",
    "variable.mp4": f"{X264} -vf \"select='not(between(n,30,70))'\" -fps_mode vfr",
    "hevc.mp4": "-c:v libx265 -preset ultrafast -x265-params keyint=25:log-level=0",
    "mpeg2.ts": "-c:v mpeg2video -bf 2",
    "mpeg2.mxf": "-c:v mpeg2video -bf 2",
}


def numbered(path, skip_frame):
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.cctx.skip_frame, stream.cctx.thread_type = skip_frame, "AUTO"
        decoder = Decoder(container, stream, "clip")
        frames = decoder.frames(decoder.packets(container.demux()))
        return [(frame.index, frame.picture.luma().tobytes()) for frame in frames]


def assert_numbers_hold(path):
    every, some = numbered(path, "DEFAULT"), numbered(path, "NONREF")
    assert [index for index, _ in every] == list(range(len(every)))
    assert len(some) < 0.8 * len(every) and [index for index, luma in some if every[index][1] != luma] == []


@pytest.mark.parametrize("name", ENCODINGS)
def test_frames_that_nothing_refers_to_may_be_left_undecoded(ffmpeg, name):
    assert_numbers_hold(ffmpeg(name, f"{ENCODINGS[name]} -s 160x96"))


def test_so_they_may_in_a_trimmed_file_a_late_start_and_a_join(ffmpeg):
    path = ffmpeg("a.ts", f"{X264} -s 160x96")
    assert_numbers_hold(ffmpeg("trimmed.mp4", "-c copy", ffmpeg("a.mp4", "-c copy", path), "-ss 0.5"))
    data = path.read_bytes()
    path.write_bytes(data[: byte_at(path, 0)] + data[byte_at(path, 1.5) :] + data)
    assert_numbers_hold(path)


def test_frames_that_damage_swallows_keep_their_numbers(ffmpeg):
    path = ffmpeg("a.mp4", f"{X264} -s 160x96")
    data, first, last = bytearray(path.read_bytes()), byte_at(path, 1.3), byte_at(path, 1.7)
    data[first:last] = bytes(last - first)
    path.write_bytes(data)
    frames = [item for item in Video(str(path)).read() if isinstance(item, Frame)]
    assert len(frames) < 100 and [frame.index for frame in frames] == [round(25 * frame.time_s) for frame in frames]
