import pytest

import vidtext
from tests.clips import ROOT
from vidtext.sources.video import Video

CHANNEL = ROOT / "samples" / "channel.mp4"
ENCODINGS = {
    "closed.mp4": "-c copy",
    "open.mp4": "-c:v libx264 -preset veryfast -x264-params open-gop=1:keyint=30:b-adapt=0:scenecut=0",
    "open.mkv": "-c:v libx265 -preset ultrafast -x265-params keyint=30:log-level=0",
    "intra.mov": "-c:v mjpeg",
}


def read(path, *arguments, **options):
    frames = Video(str(path)).read(*arguments, **options)
    return [(frame.index, round(frame.time_s, 6), frame.picture.rgb((16, 16)).tobytes()) for frame in frames]


@pytest.mark.parametrize("name", ENCODINGS)
def test_skipping_changes_no_number_time_or_picture(ffmpeg, name):
    whole = read(path := ffmpeg(name, ENCODINGS[name], CHANNEL))
    for first in 238, 240, 250, 251:
        late = read(path, [whole[first][1] + 0.01])
        assert late[first - 350 :] == whole[first:] and len(late) < 170
    wanted = [whole[n] for n in (59, 60, 148, 149, 299, 349)]
    stills = read(path, [time_s for _, time_s, _ in wanted])
    assert {frame[1:] for frame in wanted} <= {frame[1:] for frame in stills} and len(stills) < 250
    keys = read(path, fast=True)
    assert set(keys) <= set(whole) and keys[-1] == whole[-1] and len(keys) < 70


def test_a_fast_scan_states_its_precision_and_keeps_to_it(scorer, tmp_path):
    result = vidtext.scan(CHANNEL, vidtext.Settings(ignore_persistent=True), scorer=scorer, fast=True)
    assert (result.run.timing_precision, result.source.frames, result.status) == (2, 350, "complete")
    assert any(abs(track.start - 2) <= 2 and abs(track.end - 4.4) <= 2 for track in result.tracks)
    vidtext.export(result, vidtext.Outputs([tmp_path / "a.html", tmp_path / "a.json"]))
    assert vidtext.read_result(tmp_path / "a.json").run == result.run


def test_threads_do_not_change_the_result(scorer):
    assert vidtext.scan(CHANNEL, scorer=scorer, threads=1) == vidtext.scan(CHANNEL, scorer=scorer, threads=4)
