"""One drawn line at a time, with a box like the detector's, which misses its thin ends."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import vidtext
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture
from vidtext.reading.columns import as_columns
from vidtext.reading.gathering import Shot
from vidtext.reading.layout import Placed, arranged, items_of
from vidtext.reading.lines import Line, LineReader
from vidtext.reading.paddle import Letter
from vidtext.reading.samples import crop_around, fused, is_column
from vidtext.reading.scripts import BY_NAME
from vidtext.reading.spelling import respelt
from vidtext.reading.transcribing import EVERYWHERE
from vidtext.reading.voting import by_wholeness, voted

FONT = ImageFont.truetype("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", 30)


def drawn(before, boxed, after="", ground=(90, 120, 80), lean=0):
    picture = Image.new("RGB", (800, 200), ground)
    ImageDraw.Draw(picture).text((100, 80), before + boxed + after, "white", FONT, stroke_width=2, stroke_fill="black")
    picture = picture.transform(picture.size, Image.Transform.AFFINE, (1, lean, -100 * lean, 0, 1, 0), Image.BILINEAR)
    box = Box(100 + FONT.getlength(before), 81, 100 + FONT.getlength(before + boxed), 117)
    return crop_around(ArrayPicture(np.array(picture)), box)


@pytest.fixture(scope="module")
def reader():
    return vidtext.open_reader()


@pytest.fixture
def lines(reader, scorer):
    return LineReader(reader, scorer)


@pytest.mark.parametrize(
    "parts",
    [
        ("- ", "Are you coming", "?"),
        ("...", "and then we left", "..."),
        ("¡", "Vamos a casa", "!"),
        ("I ", "will call"),
    ],
)
def test_a_line_is_read_to_its_true_ends(lines, parts):
    assert lines.read(lines.look([drawn(*parts)], EVERYWHERE)).text == "".join(parts)


@pytest.mark.parametrize("lean", [0, 0.22])
def test_italics_are_told(lines, lean):
    assert lines.read(lines.look([drawn("", "Somewhere over the hill", lean=lean)], EVERYWHERE)).is_italic == bool(lean)


def test_rows_that_share_a_box_are_read_one_by_one(lines):
    picture = Image.new("RGB", (800, 200), "white")
    ImageDraw.Draw(picture).text((100, 60), "WEATHER\nWARNING", "red", FONT, spacing=-4)
    crop = crop_around(ArrayPicture(np.array(picture)), Box(98, 64, 255, 114))
    assert lines.read(lines.look([crop], EVERYWHERE)).text == "WEATHER\nWARNING"


def test_a_lone_letter_is_read_if_it_is_a_subtitle(lines):
    seen = lines.look([drawn("", "K")], EVERYWHERE)
    seen = seen._replace(chances=0.98 * np.eye(len(seen.chances))[-1] + 0.02 * seen.chances)
    assert [lines.read(seen, kind).text for kind in ("subtitle", "caption")] == ["K", ""]


def pieces(*boxes_and_texts):
    picture = ArrayPicture(np.zeros((300, 300, 3), np.uint8))
    shots = [Shot(n, [crop_around(picture, Box(*box))], Box(*box)) for n, (box, _) in enumerate(boxes_and_texts)]
    return shots, [Line(text, 1, is_column=is_column(Box(*box))) for box, text in boxes_and_texts]


def across(texts, width, pitch=26):
    return [((100, 40 + pitch * n, 100 + width, 65 + pitch * n), text) for n, text in enumerate(texts)]


def test_rows_across_upright_columns_become_those_columns():
    last = (136, 144, 161, 169), "す"
    left, right = as_columns(*pieces(*across(["秋春", "がが", "去来", "るま"], 61), last))
    assert (left.place, right.place) == ((100, 40, 125, 143), (136, 40, 161, 169))


def test_a_column_takes_in_a_stray_letter():
    [column] = as_columns(*pieces(((100, 40, 125, 140), "春が来ま"), ((100, 141, 125, 166), "す")))
    assert column.place == (100, 40, 125, 166)


@pytest.mark.parametrize(
    "rows",
    [across(["UP", "WE", "GO", "ON"], 61), across(["山田", "田中", "中村", "村上"], 50), across(["山 田"] * 4, 70, 38)],
)
def test_a_stack_of_short_rows_stays_rows(rows):
    assert as_columns(*pieces(*rows)) == []


def test_tesseract_needs_no_letters_from_the_model(reader, scorer):
    lines = LineReader(reader, SimpleNamespace(model=replace(scorer.model, has_letters=False)))
    assert lines.read(lines.look([drawn("", "Никто не взял карту")], EVERYWHERE)).text == "Никто не взял карту"


def test_a_pattern_is_not_writing(lines):
    noise = np.random.default_rng(0).integers(0, 255, (20, 80, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    assert lines.read(lines.look([crop_around(ArrayPicture(noise), Box(200, 80, 400, 116))], EVERYWHERE)) == Line()


def test_other_lines_decide_a_doubtful_script(lines):
    short = lines.look([drawn("", "ТОРТ")], EVERYWHERE)  # it looks the same in both alphabets
    lines.weigh(short)
    assert lines.script_of(short)[0].name == "latin"
    for text in "Мы вышли ещё до рассвета", "Никто не взял с собой карту":
        lines.weigh(lines.look([drawn("", text)], EVERYWHERE))
    assert lines.script_of(short)[0].name == "cyrillic"


def test_the_median_drops_a_passing_background():
    views = [drawn("", "Still here", ground=(level,) * 3) for level in (250, 40, 90, 0, 200)]
    assert np.array_equal(fused(views)[0].pixels, views[2].pixels)


def test_readings_outvote_each_others_slips():
    assert voted([("the qu1ck fox", 1), ("the quick f0x", 1), ("thee quick fox.", 1)]) == "the quick fox"
    assert voted(by_wholeness([("x", 0.96), ("x", 0.96), ("the quick fox", 0.7)])) == "the quick fox"


@pytest.mark.parametrize(
    ("read", "chance", "meant"),
    [
        ("l'll go", 0.8, "I'll go"),
        ("l'eau", 0.8, "l'eau"),
        ("heIlo", 1, "hello"),
        ("Al", 1, "Al"),
        ("McIntosh", 1, None),
    ],
)
def test_the_word_decides_between_two_strokes(read, chance, meant):
    assert respelt([Letter(letter, x, chance) for x, letter in enumerate(read)]) == (meant or read)


def placed(text, *box, **fields):
    return Placed(Box(*box), Line(text, 1, **fields), 5)


def test_columns_run_from_the_right_and_furigana_stay_out():
    columns = [placed("左", 0, 0, 30, 200, is_column=True), placed("右", 40, 0, 70, 200, is_column=True)]
    assert arranged(columns) == ["右", "左"]
    assert arranged([placed("かわ", 0, 0, 30, 14), placed("川の水", 0, 16, 90, 46)]) == ["川の水"]


def test_a_leftward_row_starts_on_the_right():
    hebrew = {"script": BY_NAME["hebrew"]}
    assert arranged([placed("ב", 0, 0, 90, 30, **hebrew), placed("א", 200, 0, 290, 30, **hebrew)]) == ["א ב"]


def test_a_crawl_that_goes_round_has_each_item_once():
    assert items_of("by noon • Ferry late • Fog lifts by noon • Ferry late • Fog li") == [
        "Ferry late",
        "Fog lifts by noon",
    ]
