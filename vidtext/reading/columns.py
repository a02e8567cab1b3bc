"""Upright Chinese and Japanese, which the detector often cuts into single letters, or into rows across the columns."""

from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from vidtext.core.records.boxes import Box, enclosing
from vidtext.reading.gathering import Shot
from vidtext.reading.lines import Line
from vidtext.reading.samples import Crop, fused, is_column
from vidtext.reading.spelling import is_square

LEAST_LETTERS = 3.5  # down a column
FILLED_FROM = 0.85  # of the block's height: the letters of a column touch, and rows leave gaps
APART_FROM = 1.15  # letter sizes from one column to the next; the letters of a row are closer


def as_columns(shots: Sequence[Shot], lines: Sequence[Line]) -> list[Shot]:
    """The columns that these pieces make, or none."""
    boxes, texts = [shot.place for shot in shots], ["".join(line.text.split()) for line in lines]
    block, size = enclosing(boxes), median(min(box.width, box.height) for box in boxes)
    letters = "".join(letter for letter in "".join(texts) if letter.isalnum())
    is_upright = is_column(block) and block.height >= LEAST_LETTERS * size and all(map(is_square, letters))
    is_filled = sum(box.height for box in boxes) >= FILLED_FROM * block.height
    if all(line.is_column for line in lines) or len(shots) < 2 or not (letters and is_upright and is_filled):
        return []
    count = max(1 if line.is_column else len(text) for text, line in zip(texts, lines, strict=True))
    pitch = (block.width - size) / (count - 1) if count > 1 else 0
    if not (pitch >= APART_FROM * size if count > 1 else block.width < 1.5 * size):
        return []
    whole, width = pasted([fused(shot.views)[0] for shot in shots]), size if count > 1 else block.width
    lanes = (block._replace(x0=block.x0 + n * pitch, x1=block.x0 + n * pitch + width) for n in range(count))
    places = (filled_part(lane, boxes) for lane in lanes)
    return [Shot(shot.line, [whole._replace(box=box)], box) for shot, box in zip(shots, places, strict=False)]


def filled_part(lane: Box, boxes: Sequence[Box]) -> Box:
    return lane.within(enclosing([box for box in boxes if box.overlap(lane) > 0.2] or [lane]))


def pasted(views: Sequence[Crop]) -> Crop:
    """One picture of neighbouring crops, at the source's scale."""
    area = enclosing(view.area for view in views)
    pixels = np.full((round(area.height), round(area.width), 3), views[0].pixels.mean((0, 1)), np.uint8)
    for view in views:
        part = pixels[view.area.shifted(-area.x0, -area.y0).slices]
        part[:] = cv2.resize(view.pixels, part.shape[1::-1])
    return views[0]._replace(pixels=pixels, area=area)
