"""A line's letters alone, black on white, as Tesseract needs them."""

from collections.abc import Iterator

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats, Mask
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels
from vidtext.core.records.scoring import LETTERS_LINE_PX, Scorer
from vidtext.reading.rows import Row

LINE_PX = 48  # at which ink is found
GAP = 0.7  # line heights: ink that is further from the line's is not its own
INK_FROM, SOLID_FROM = 0.45, 0.72  # of the way from the ground's level to the letters'
NEAR = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (LINE_PX // 2 + 1, LINE_PX // 2 + 1))


def inks(row: Row, scorer: Scorer) -> list[Floats]:
    """Each guess, cut to the line's extent."""
    box, guesses = guesses_at(row.around(0 if row.is_piece else 3, 0.35), scorer)
    return [ink for guess in guesses if (ink := own_ink(guess, box)).size]


def guesses_at(row: Row, scorer: Scorer) -> tuple[Box, Iterator[Floats]]:
    """The line's box at `LINE_PX`, and guesses at how much of each pixel is letter, likeliest first."""
    large = row.scaled(LINE_PX / row.box.height)
    grey, box = cv2.cvtColor(large.pixels, cv2.COLOR_RGB2GRAY), large.box
    if not scorer.model.has_letters:
        return box, (unguided(levels, box) for levels in (grey, 255 - grey))
    fill = scorer.letters(row.scaled(LETTERS_LINE_PX / row.box.height).pixels)[0]
    return box, guided(grey, cv2.resize(fill, grey.shape[::-1], interpolation=cv2.INTER_CUBIC), box)


def guided(grey: Pixels, fill: Floats, box: Box) -> Iterator[Floats]:
    """The network knows letters from their ground, and the grey levels know their dots and thin strokes."""
    letters, as_given = fill > 0.6, grey
    near = cv2.dilate(letters.view(np.uint8), NEAR).view(bool)
    rim = cv2.dilate(letters.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool) & (fill < 0.2)
    if letters.any() and rim.any():
        grey = grey if grey[letters].mean() > grey[rim].mean() else 255 - grey
        ink = between(grey, float(np.percentile(grey[rim], 30)), float(np.percentile(grey[letters], 75)))
        yield np.maximum(ink * patches_within(ink, near), np.minimum(ink, 2 * fill))
        yield np.clip(fill, 0, 1)
    yield unguided(grey, box)
    yield unguided(255 - grey, box)
    yield unguided(as_given, box, darkest=3)  # white in a thin outline, on white


def unguided(grey: Pixels, box: Box, darkest: float = 20) -> Floats:
    """What is lighter than the `darkest` per cent. Light ground is too, but it runs on out of the line."""
    ink = between(grey, *np.percentile(grey[box.slices], (darkest, 97)).tolist())
    near = np.zeros(grey.shape, bool)
    near[box.grown(ink.shape[1], 0.25 * box.height).slices] = True
    return ink * patches_within(ink, near)


def between(grey: Pixels, ground: float, top: float) -> Floats:
    share = (grey - np.float32(ground)) / np.float32(max(top - ground, 8))
    return np.asarray(np.clip(INK_FROM + 1.5 * (share - INK_FROM), 0, 1))


def patches_within(ink: Floats, near: Mask) -> Mask:
    """The patches of ink that stay `near` and are somewhere as strong as letters are, with their soft edges."""
    count, numbers = cv2.connectedComponents((ink > INK_FROM).view(np.uint8), connectivity=4)
    areas, outside, solid = (
        np.bincount(numbers[where].astype(np.intp), minlength=count) for where in (ink > 0, ~near, ink > SOLID_FROM)
    )
    kept = (outside <= 0.02 * areas) & (solid >= 0.2 * areas)
    kept[0] = False
    return cv2.dilate(kept.take(numbers.astype(np.intp)).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)


def own_ink(ink: Floats, box: Box) -> Floats:
    """Without what belongs to the rows above and below, or is far from the line's ends."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats((ink > 0.3).view(np.uint8))
    x0, y0, width, height, area = stats.T
    x1, y1, reach = x0 + width, y0 + height, 0.15 * box.height
    spills = ((y0 == 0) & (y1 < box.y0 + reach)) | ((y1 == len(ink)) & (y0 > box.y1 - reach))
    kept = ~spills & (y1 > box.y0 - reach) & (y0 < box.y1 + reach) & (area > 5)
    kept[0] = False
    line, wider = np.zeros_like(kept), kept & (x1 > box.x0) & (x0 < box.x1)
    while (wider != line).any():
        line = wider
        wider = kept & (x1 > x0[line].min() - GAP * box.height) & (x0 < x1[line].max() + GAP * box.height)
    if not line.any():
        return ink[:0]
    mask = cv2.dilate(line[numbers].view(np.uint8), np.ones((3, 3), np.uint8))
    extent = Box(x0[line].min(), y0[line].min(), x1[line].max(), y1[line].max()).grown(1, 1)
    return np.asarray(ink * mask, np.float32)[extent.slices]


def page(ink: Floats, line_px: int) -> Pixels:
    scale = line_px / LINE_PX
    size = max(1, round(ink.shape[1] * scale)), max(1, round(ink.shape[0] * scale))
    letters = cv2.convertScaleAbs(1 - cv2.resize(ink, size, interpolation=cv2.INTER_AREA), alpha=255)
    return np.pad(letters, [[line_px // 5], [line_px // 3]], constant_values=255)
