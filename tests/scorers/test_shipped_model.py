"""What the shipped weights must be able to do."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import vidtext
from samples.make import Cue, draw_frame, landscape, write_clip
from tests.clips import frames_of
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture
from vidtext.core.verifying import verified_lines, verifier_crop

WORDS = "Nobody had brought a map"


def text_in(scorer, image):
    [scores] = scorer.score([picture := ArrayPicture(np.asarray(image))])
    lines = [line for line in verified_lines(scorer, picture, scores) if line.score >= scorer.model.threshold]
    return sorted(lines, key=lambda line: line.box.y0)


def drawn_box(cue):
    x, y, width, height = cv2.boundingRect(cv2.absdiff(*(np.asarray(draw_frame(0, c)) for c in ([cue], []))).max(2))
    return x, y, x + width, y + height


@pytest.mark.parametrize("words", [WORDS, "- Is anyone there...", "I"])
def test_a_caption_is_overlaid_and_its_box_reaches_its_ends(scorer, words):
    [line] = text_in(scorer, draw_frame(0, [cue := Cue(0, 0, words)]))
    assert line.overlay > 0.5 and line.box == pytest.approx(drawn_box(cue), abs=8)  # two cells


@pytest.mark.parametrize("size", [0.04, 0.07])
def test_close_rows_are_separate_lines(scorer, size):
    cues = [
        Cue(0, 0, words, y=0.75 + 1.15 * size * row, size=size)
        for row, words in enumerate([WORDS, "Fog lifts by noon"])
    ]
    assert [line.box for line in text_in(scorer, draw_frame(0, cues))] == [
        pytest.approx(drawn_box(c), abs=6) for c in cues
    ]


@pytest.mark.parametrize("degrees", [25, 90, 180, -60])
def test_turned_text_is_found(scorer, degrees):
    ink = Image.new("L", (640, 360))
    ImageDraw.Draw(ink).text((320, 180), "North Ridge", 255, ImageFont.load_default(40), "mm")
    assert text_in(scorer, Image.composite(Image.new("RGB", ink.size), landscape(0, *ink.size), ink.rotate(degrees, 2)))


def test_a_line_of_24_pixels_in_4k(scorer):
    [line] = text_in(scorer, draw_frame(0, [Cue(0, 0, WORDS, size=24 / 2160)], 3840, 2160))
    assert line.box.y0 < 0.88 * 360 < line.box.y1


def test_red_on_a_grey_of_the_same_brightness_is_one_segment(scorer, tmp_path):
    def frame(number):
        image = Image.new("RGB", (640, 360), (76, 76, 76))
        if 10 <= number < 40:
            ImageDraw.Draw(image).text((320, 300), WORDS, (255, 0, 0), ImageFont.load_default(24), "mm")
        return image

    [frames] = frames_of(vidtext.scan(write_clip(tmp_path / "red.mp4", map(frame, range(50))), scorer=scorer))
    assert frames == pytest.approx((10, 39), abs=1)  # the codec leaves a ghost of the colour


def test_a_fading_title_is_reported_from_a_fifth_of_its_strength(scorer, tmp_path):
    title, strengths = (
        Cue(0, 99, "OVER THE HILLS", y=0.3, size=0.12),
        np.interp(range(85), [5, 30, 55, 80], [0, 1, 1, 0]),
    )
    frames = (Image.blend(draw_frame(n, []), draw_frame(n, [title]), strength) for n, strength in enumerate(strengths))
    [(first, last)] = frames_of(vidtext.scan(write_clip(tmp_path / "fade.mp4", frames), scorer=scorer))
    assert 5 <= first <= 10 and 75 <= last <= 80


def test_ornament_is_not_writing(scorer):
    border = landscape(0, 640, 360)
    for x in range(100, 540, 26):
        key = [(x, 326), (x, 306), (x + 19, 306), (x + 19, 320), (x + 7, 320), (x + 7, 313), (x + 13, 313)]
        ImageDraw.Draw(border).line([(x - 26, 326), *key], "white", 2)
    box = Box(0.3, 0.85, 0.7, 0.91)
    pictures = [ArrayPicture(np.asarray(image)) for image in (draw_frame(0, [Cue(0, 0, WORDS)]), border)]
    words, ornament = scorer.verify([verifier_crop(picture, box, box.height) for picture in pictures])
    assert words.writing > 0.9 and ornament.writing < scorer.model.threshold and not text_in(scorer, border)


@pytest.mark.parametrize(("fill", "outline"), [("white", "black"), ("yellow", "navy")])
def test_letters_are_told_from_their_outline_and_their_ground(scorer, fill, outline):
    crop, masks, font = landscape(0, 701, 61), [Image.new("L", (701, 61)) for _ in range(2)], ImageFont.load_default(38)
    ImageDraw.Draw(crop).text((20, 30), WORDS, fill, font, "lm", stroke_width=3, stroke_fill=outline)
    for mask, width in zip(masks, (0, 3), strict=True):
        ImageDraw.Draw(mask).text((20, 30), WORDS, 255, font, "lm", stroke_width=width)
    found, drawn = scorer.letters(np.asarray(crop)) > 0.5, np.array(masks) > 127
    assert ((found & drawn).sum((1, 2)) > 0.8 * (found | drawn).sum((1, 2))).all() and not found[..., 520:].any()
