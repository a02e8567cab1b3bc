import av
import numpy as np
import pytest
from PIL import Image

import vidtext
from samples.make import draw_frame
from tests.clips import CUES, frame_times, probe
from vidtext import Outputs
from vidtext.sources.video import Video


def pictures(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]


def test_only_frames_with_text_are_marked(scanned, clip, tmp_path):
    vidtext.export(scanned, Outputs([tmp_path / "a.mp4"]))
    marks = [np.abs(a - b).max(axis=2) > 70 for a, b in zip(pictures(clip), pictures(tmp_path / "a.mp4"), strict=True)]
    marked = [number for number, mark in enumerate(marks) if mark.sum() > 300]
    assert marked == [n for cue in CUES for n in range(cue.first_frame, cue.last_frame + 1)]
    assert marks[85][:250].sum() < 20


def test_the_blank_style_keeps_only_text_blocks(scanned, tmp_path):
    vidtext.export(scanned, Outputs([tmp_path / "a.mkv"], blank=True))
    frames = pictures(tmp_path / "a.mkv")
    assert frames[50].max() < 8 and frames[85][:240].max() < 8 and frames[85][300:].max() > 200


@pytest.mark.parametrize(
    ("sound", "name", "kept_as"),
    [("aac", "out.mp4", "aac"), ("pcm_s16le", "out.mkv", "pcm_s16le"), ("wmav2", "out.mp4", "aac")],
)
def test_timing_and_sound_are_kept(ffmpeg, scorer, tmp_path, sound, name, kept_as):
    options = f"-c:a {sound} -vf \"select='not(between(n,30,70))'\" -fps_mode vfr -preset ultrafast"
    source = ffmpeg("a.mkv", options, input_options="-f lavfi -i sine=d=4")
    vidtext.export(vidtext.scan(source, scorer=scorer), Outputs([out := tmp_path / name]))
    assert frame_times(out) == pytest.approx(frame_times(source), abs=0.025)
    assert np.diff(frame_times(out)) == pytest.approx(np.diff(frame_times(source)), abs=0.001)
    assert probe(out, "a", "stream=codec_name")["streams"][0]["codec_name"] == kept_as
    assert sum(frame["nb_samples"] for frame in probe(out, "a", "frame=nb_samples")["frames"]) == pytest.approx(
        4 * int(probe(out, "a", "stream=sample_rate")["streams"][0]["sample_rate"]), rel=0.03
    )


def test_a_window_gives_that_window(clip, scorer, tmp_path):
    vidtext.export(vidtext.scan(clip, start=3, end=3.6, scorer=scorer), Outputs([tmp_path / "a.mp4"]))
    assert frame_times(tmp_path / "a.mp4") == pytest.approx([n / 25 for n in range(15)])


def test_a_still_of_odd_size(scorer, tmp_path):
    draw_frame(85, CUES, 641, 361).save(tmp_path / "a.jpg")
    vidtext.export(vidtext.scan(tmp_path / "a.jpg", scorer=scorer), Outputs([tmp_path / "a.png", tmp_path / "a.mp4"]))
    marked = np.asarray(Image.open(tmp_path / "a.png"))
    assert marked.shape == (361, 641, 3) and (marked == (60, 255, 120)).all(axis=2)[280:].any()
    assert len(frame_times(tmp_path / "a.mp4")) == 1


def test_stills_are_full_size_crops(ffmpeg, scorer, tmp_path):
    result = vidtext.scan(ffmpeg("a.mp4", "-vf scale=1280:720 -preset ultrafast"), scorer=scorer)
    vidtext.export(result, Outputs(stills=tmp_path / "new" / "stills"))
    sizes = {path.name: Image.open(path).size for path in (tmp_path / "new" / "stills").iterdir()}
    assert sorted(sizes) == ["0001_0_00_00_320.png", "0002_0_00_03_160.png"]
    assert sizes["0002_0_00_03_160.png"] == (pytest.approx(540, abs=50), pytest.approx(85, abs=25))


def test_whole_frames_with_videosubfinder_names(scanned, tmp_path):
    vidtext.export(scanned, Outputs(stills=tmp_path, whole_frames=True, videosubfinder_names=True))
    sizes = {path.name: Image.open(path).size for path in tmp_path.iterdir()}
    assert sizes == {"0_00_00_320__0_00_00_880_01.jpeg": (640, 360), "0_00_03_160__0_00_03_760_02.jpeg": (640, 360)}


@pytest.mark.parametrize("tags", ["-colorspace bt709", "-colorspace smpte170m", "-pix_fmt yuvj420p"])
def test_an_overlay_keeps_the_colours_of_any_matrix(ffmpeg, scorer, tmp_path, tags):
    path = ffmpeg("red.mp4", f"-t 0.2 {tags}", "color=0xc03020:160x96", "-f lavfi")
    vidtext.export(vidtext.scan(path, scorer=scorer), vidtext.Outputs([tmp_path / "a.mp4"]))
    was, now = (next(Video(str(video)).read()).picture.rgb((8, 8)).astype(int) for video in (path, tmp_path / "a.mp4"))
    assert abs(was - now).max() <= 4
