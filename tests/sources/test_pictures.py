"""Every kind of picture gives the same crops and planes."""

import av
import cv2
import numpy as np
import pytest

from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.frames import ArrayPicture
from vidtext.runners.opening import source_at
from vidtext.sources.pictures import DecodedPicture, Display

FORMATS = "yuv420p", "yuvj420p", "nv12", "yuv422p", "yuv444p", "yuv420p10le", "yuyv422", "gray", "rgb24", "rgba"
TURNS = (1, 0, 0, 1), (0, 1, -1, 0), (-1, 0, 0, 1)


def smooth_colours():
    return cv2.resize(np.random.default_rng(0).integers(30, 220, (5, 8, 3), np.uint8), (320, 192))


def decoded(format, turn=TURNS[0], aspect=1, **colours):
    frame = av.VideoFrame.from_ndarray(smooth_colours(), "rgb24").reformat(format=format, **colours)
    return DecodedPicture(frame, Display(frame, aspect, turn))


def assert_agrees_with_its_rgb(picture):
    shown = picture.rgb(picture.size)
    height, width = shown.shape[:2]
    part = shown[height // 4 : height // 2, width // 2 :]
    assert cv2.absdiff(picture.crop(Box(0.5, 0.25, 1, 0.5), part.shape[1::-1]), part).mean() < 2.5
    assert (
        cv2.absdiff(picture.crop(WHOLE, (40, 48)), cv2.resize(shown, (40, 48), interpolation=cv2.INTER_AREA)).mean()
        < 2.5
    )
    y, v, u = cv2.split(cv2.cvtColor(cv2.resize(shown, (32, 32), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb))
    for plane, expected in zip((picture.luma(), *picture.chroma()), (y, u, v), strict=True):
        assert plane.dtype == np.uint8 and plane.ndim == 2
        small = cv2.resize(plane, (32, 32), interpolation=cv2.INTER_AREA)
        assert small.std() < 1 > expected.std() or np.corrcoef(small.ravel(), expected.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("format", FORMATS)
def test_crops_and_planes_show_what_a_player_does(format, turn):
    picture = decoded(format, turn, aspect=1.5)
    assert_agrees_with_its_rgb(picture)
    assert picture.luma().shape == ((320, 192) if turn[1] else (192, 320))


@pytest.mark.parametrize("range", ["MPEG", "JPEG"])
def test_crops_follow_the_colour_matrix_and_range(range):
    assert_agrees_with_its_rgb(decoded("yuv420p", dst_colorspace="ITU709", dst_color_range=range))


def test_luma_is_the_decoders_own_plane_or_made_once():
    picture, deep = decoded("yuv420p"), decoded("yuv420p10le")
    assert np.shares_memory(picture.luma(), np.frombuffer(picture.frame.planes[0], np.uint8))
    assert deep.luma() is deep.luma()


@pytest.mark.parametrize("format", ["I420", "NV12", "BGRx"])
def test_planes_of_a_gstreamer_buffer_outlive_it(format):
    source = (
        f"gst:videotestsrc num-buffers=9 pattern=gradient foreground-color=0xffc06030 ! video/x-raw,format={format}"
    )
    frames = source_at(source).read()
    picture = next(frames).picture
    assert_agrees_with_its_rgb(picture)
    luma, before = picture.luma(), picture.luma().copy()
    del picture
    assert len(list(frames)) == 8 and (luma == before).all()


def test_a_crop_repeats_the_edge_and_is_placed_between_pixels():
    pixels = smooth_colours()
    picture = ArrayPicture(pixels)
    padded = np.pad(pixels, ((48, 48), (80, 80), (0, 0)), "edge")
    assert (picture.crop(WHOLE.grown(0.25, 0.25), (480, 288)) == padded).all()
    assert (picture.crop(Box(2, 2, 3, 3), (320, 192)) == pixels[-1, -1]).all()
    ramp = ArrayPicture(np.tile(np.arange(0, 250, 10, np.uint8)[:, None], (4, 1, 3)))
    assert ramp.crop(Box(2.5 / 25, 0, 5.5 / 25, 1), (3, 1))[0, :, 0].tolist() == [25, 35, 45]


@pytest.mark.parametrize("size", [(31, 192), (320, 13), (17, 9), (1, 1)])
def test_a_shrunk_crop_does_not_alias(size):
    squares = np.indices((192, 320, 3))[:2].sum(0) % 2 * 255
    assert np.abs(ArrayPicture(squares.astype(np.uint8)).crop(WHOLE, size) - 127.5).max() < 2


@pytest.mark.parametrize("format", ["yuv420p", "yuv444p10le"])
@pytest.mark.parametrize("tag", ["colorspace", "color_trc", "color_primaries"])
def test_every_colour_tag_gives_a_picture(format, tag):
    grey = cv2.cvtColor(smooth_colours(), cv2.COLOR_RGB2GRAY)
    for code in range(23 if tag == "color_primaries" else 18):
        picture = decoded(format)
        setattr(picture.frame, tag, code)
        for pixels in picture.rgb((160, 96)), picture.crop(WHOLE, (160, 96)):
            assert np.corrcoef(pixels.mean(2).ravel(), grey[::2, ::2].ravel())[0, 1] > 0.7


def test_nv12_gives_exactly_what_three_planes_do():
    planar = decoded("yuv420p")
    frame = planar.frame.reformat(format="nv12")
    assert (DecodedPicture(frame, Display(frame, 1)).rgb((120, 72)) == planar.rgb((120, 72))).all()
