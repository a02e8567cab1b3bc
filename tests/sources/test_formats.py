"""The same clip, as users really store it, gives the same result."""

import shutil

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import vidtext
from samples.make import draw_frame
from tests.clips import CUES, FRAMES, TIMES, frames_of, times_of
from vidtext.sources.video import Video

X264 = "-c:v libx264 -preset ultrafast"
FORMS = {
    "copy.mkv": "-c copy",
    "late.ts": "-c copy -output_ts_offset 1000",
    "wraps.ts": "-c copy -output_ts_offset 95440.5",
    "late.mp4": "-c copy -output_ts_offset 10",
    "raw.h264": "-c copy",
    "copy.flv": "-c copy",
    "h264.avi": "-c:v libx264 -preset veryfast",
    "b_frames.avi": "-c:v mpeg4 -q:v 3 -bf 2",
    "streamed.avi": "-q:v 3 -seekable 0",
    "old.wmv": "-q:v 3",
    "vp9.webm": "-deadline realtime -cpu-used 8 -b:v 1M",
    "mpeg2.mpg": "-c:v mpeg2video -q:v 3 -bf 2",
    "prores.mov": "-c:v prores_ks -profile:v 0 -timecode 10:00:00:00",
    "interlaced.mxf": "-c:v mpeg2video -q:v 3 -flags +ilme+ildct -vf setfield=tff",
    "hdr.mkv": f"{X264} -pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc",
    "anamorphic.mp4": f"{X264} -vf scale=320:360,setsar=2",
    "grey.mkv": "-c:v ffv1 -pix_fmt gray",
    "palette.gif": "",
}


def first_picture(path):
    return next(Video(str(path)).read()).picture


@pytest.mark.parametrize("name", FORMS)
def test_containers_and_codecs(ffmpeg, scorer, name):
    result = vidtext.scan(ffmpeg(name, FORMS[name]), scorer=scorer)
    assert (result.status, frames_of(result), times_of(result)) == ("complete", FRAMES, TIMES)
    assert (result.source.width, result.source.height, result.source.frames) == (640, 360, 100)
    assert result.source.duration == pytest.approx(4)


@pytest.mark.parametrize("name", ["held.mkv", "held.mp4"])
def test_a_variable_rate_is_not_damage(ffmpeg, scorer, name):
    held = ffmpeg(name, f"{X264} -vf \"select='not(between(n,30,70))'\" -fps_mode vfr")
    result = vidtext.scan(held, scorer=scorer)
    assert (result.status, times_of(result), frames_of(result)) == ("complete", TIMES, [(8, 21), (38, 52)])


def test_joined_recordings_of_two_sizes(ffmpeg, scorer, tmp_path):
    parts = ffmpeg("a.ts", "-c copy"), ffmpeg("b.ts", f"{X264} -vf scale=960:720")
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    result = vidtext.scan(tmp_path / "joined.ts", scorer=scorer)
    assert (result.status, times_of(result)) == ("complete", [*TIMES, (4.32, 4.88), (7.16, 7.76)])


def test_sound_that_outlasts_the_picture_is_not_a_cut(ffmpeg, scorer):
    result = vidtext.scan(ffmpeg("long.mp4", "-c:v copy", input_options="-f lavfi -i sine=d=9"), scorer=scorer)
    assert (result.status, frames_of(result)) == ("complete", FRAMES)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_and_mirroring(tmp_path, degrees, mirrored):
    stored, path = draw_frame(10, CUES), tmp_path / "turned.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, width=640, height=360)
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux(stream.encode(av.VideoFrame.from_image(stored)) + stream.encode())
    shown = stored.rotate(degrees, expand=True)
    shown = ImageOps.mirror(shown) if mirrored else shown
    picture = first_picture(path)
    assert picture.size == shown.size
    assert np.abs(picture.rgb(picture.size) - np.asarray(shown, int)).mean() < 4


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photos_orientation(tmp_path, orientation):
    exif, path = Image.Exif(), tmp_path / "photo.jpg"
    exif[0x0112] = orientation
    draw_frame(10, CUES).save(path, exif=exif)
    shown, picture = ImageOps.exif_transpose(Image.open(path)), first_picture(path)
    assert np.abs(picture.rgb(picture.size) - np.asarray(shown, int)).mean() < 4


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp", "a.bmp", "a.tif", "100%d.jpg", "a*[1].png"])
def test_a_still(tmp_path, scorer, name):
    draw_frame(10, CUES).save(tmp_path / name)
    result = vidtext.scan(tmp_path / name, scorer=scorer)
    assert (result.status, frames_of(result)) == ("complete", [(0, 0)])


@pytest.mark.parametrize("ink", [0, 255])
def test_lettering_on_a_transparent_ground(tmp_path, scorer, ink):
    image = Image.new("RGBA", (640, 360), (ink, ink, ink, 0))
    ImageDraw.Draw(image).text((100, 150), "A lower third", (ink, ink, ink), ImageFont.load_default(40))
    image.save(tmp_path / "title.png")
    assert frames_of(vidtext.scan(tmp_path / "title.png", scorer=scorer)) == [(0, 0)]


@pytest.mark.parametrize(
    "name", ["12:30 news.mp4", "-x.mp4", "concat:a|b.mp4", "电影 ä.MP4", "\udcff.mp4", "wrong.avi"]
)
def test_awkward_names(clip, scorer, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, name)
    assert frames_of(vidtext.scan(name, scorer=scorer)) == FRAMES


def test_a_change_of_pixel_aspect_alone(ffmpeg):
    first, path = (ffmpeg(f"{n}.ts", f"-t 1 -c:v libx264 -g 10 -vf scale=160:90,setsar={n}") for n in (1, 2))
    path.write_bytes(first.read_bytes() + path.read_bytes())
    assert [frame.picture.size for frame in Video(str(path)).read()] == [(160, 90)] * 25 + [(320, 90)] * 25
