import cv2
import numpy as np
import pytest

from vidtext.core.lines import MARKED_SHARE, find_lines
from vidtext.core.records.blocks import reduce_blocks
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture
from vidtext.core.records.scoring import CROP_SIZE, Scores, Verdict
from vidtext.core.verifying import revised, revised_overlay, verifier_crop


def scores_of(boxes, strengths=None, overlays=None):
    """As an ideal network would give them for lines at `boxes`, in a picture of 640 x 360."""
    marks, heights, overlay_map = np.zeros((360, 640), np.float32), *np.zeros((2, 45, 80), np.float32)
    for n, box in enumerate(Box(*box) for box in boxes):
        marks[box.grown(*[min(box.width, box.height) * (MARKED_SHARE - 1) / 2] * 2).slices] = (
            strengths[n] if strengths else 1
        )
        around = box.grown(4, 4).scaled(1 / 8, 1 / 8).slices
        heights[around], overlay_map[around] = min(box.width, box.height) / 360, overlays[n] if overlays else 1
    text_map = cv2.resize(marks, (160, 90), interpolation=cv2.INTER_AREA)
    return Scores(reduce_blocks(text_map, np.max), text_map, heights, overlay_map)


def boxes_in(scores):
    return sorted((line.box for line in find_lines(scores, 0.3)), key=lambda box: (round(box.y0 / 5), box.x0))


@pytest.mark.parametrize("shift", range(4))
def test_edges_are_finer_than_a_cell(shift):
    box = (101 + shift, 203 + shift, 397 + shift, 223 + shift)
    assert boxes_in(scores_of([box])) == [pytest.approx(box, abs=1.3)]


def test_fifty_close_rows_are_fifty_lines():
    rows = [(x, 6 + 14 * row, x + 250, 16 + 14 * row) for row in range(25) for x in (20, 340)]
    assert boxes_in(scores_of(rows)) == [pytest.approx(row, abs=2) for row in rows]


def test_rows_that_touch_in_one_place_are_parted():
    scores = scores_of([(100, 100, 400, 120), (100, 124, 400, 144)])
    scores.text_map[27:34, 50:53] = 1
    assert len(boxes_in(scores)) == 2


def test_words_are_joined_unless_they_are_far_apart_or_only_one_is_overlaid():
    words = [(100, 100, 160, 120), (175, 100, 230, 120), (245, 100, 300, 120), (400, 100, 460, 120)]
    assert [round(box.x1, -1) for box in boxes_in(scores_of(words))] == [300, 460]
    lines = find_lines(scores_of(words, overlays=[1, 1, 0, 0]), 0.3)
    assert sorted((round(line.box.x1, -1), round(line.overlay)) for line in lines) == [(230, 1), (300, 0), (460, 0)]


def test_columns_side_by_side_stay_whole_and_apart():
    scores = scores_of(columns := [(500, 40, 520, 240), (532, 40, 552, 200)])
    scores.text_map[25] *= 0.7  # between two characters
    assert boxes_in(scores) == [pytest.approx(column, abs=2) for column in columns]


def test_a_faint_line_gets_no_credit_from_a_clear_one_in_its_block():
    lines = find_lines(scores_of([(100, 4, 120, 16), (100, 28, 120, 40)], strengths=[1, 0.4]), 0.1)
    assert sorted(line.score for line in lines) == pytest.approx([0.16, 1], abs=0.01)


def test_a_model_without_an_overlay_map_gives_lines_without_that_score():
    [line] = find_lines(scores_of([(100, 100, 400, 120)])._replace(overlay_map=None), 0.3)
    assert line.overlay is None and revised_overlay(None, [Verdict(1, 1)]) is None


@pytest.mark.parametrize(
    ("rows", "columns"), [(slice(1000, 1024), slice(900, 1500)), (slice(700, 1300), slice(900, 924))]
)
def test_a_crop_has_the_sources_detail_and_lays_a_column_down(rows, columns):
    pixels = np.zeros((2160, 3840, 3), np.uint8)
    pixels[rows, columns] = 255 * (np.indices(pixels[rows, columns].shape[:2]).sum(0) // 3 % 2)[..., None]
    box = Box(columns.start, rows.start, columns.stop, rows.stop).scaled(1 / 3840, 1 / 2160)
    crop = verifier_crop(ArrayPicture(pixels), box, 24 / 2160)
    assert crop.shape[1::-1] == CROP_SIZE and not crop[:8].any() and not crop[-8:].any()
    assert crop[12:36, :20].std() > 90 < crop[12:36, -20:].std()


def test_verdicts_can_overturn_the_first_stage_either_way():
    assert revised(0.7, []) == 0.7
    assert revised(0.9, [Verdict(0.02, None)] * 2) < 0.5 < 0.8 < revised(0.4, [Verdict(0.99, None)])
    assert revised(0.6, [Verdict(0.9, None), Verdict(0.1, None)]) == pytest.approx(revised(0.6, [Verdict(0.5, None)]))
