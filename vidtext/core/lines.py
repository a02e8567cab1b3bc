"""Cuts a frame's text map into lines."""

import cv2
import numpy as np

from vidtext.core.records.blocks import BLOCKS, Floats, Mask
from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.scoring import MAP_STRIDE, Line, Scores

INK_LEVEL = 0.4  # of the text map
CORE_LEVEL = 0.68  # of a patch's peak
VALLEY_BELOW = 0.6  # of the ink in the rows on either side
LEAST_CELLS = 5
WORD_GAP = 1.5  # line heights: words that are closer are one line
BLOCK_BOXES = np.array([block.box for block in BLOCKS])


def find_lines(scores: Scores, least_score: float) -> list[Line]:
    if scores.blocks.max() < least_score or not (lines := scores.lines or cut_lines(scores)):
        return []
    best = (np.array([line.share for line in lines]) * scores.blocks).max(axis=1).tolist()
    return [line._replace(score=score) for line, score in zip(lines, best, strict=True) if score >= least_score]


def cut_lines(scores: Scores) -> list[Line]:
    """Every line in the maps, with no score yet."""
    text_map = scores.text_map
    patches = line_boxes(text_map)
    boxes = np.divide(patches, text_map.shape[::-1] * 2)[:, None]
    under = ((BLOCK_BOXES[:, :2] < boxes[..., 2:]) & (BLOCK_BOXES[:, 2:] > boxes[..., :2])).all(axis=2)
    peaks = under * np.array([[text_map[patch.slices].max() + 1e-6] for patch in patches], np.float32)
    shares = (peaks / np.maximum(peaks.max(axis=0), 1e-6)) ** 2  # a faint neighbour gets little of the credit
    lines, whole = [], Box(0, 0, *text_map.shape[::-1])
    for patch, share in zip(patches, shares, strict=True):
        if patch.area >= LEAST_CELLS or len(patches) == 1:
            height = cv2.mean(scores.line_height[patch.scaled(0.5, 0.5).slices])[0]
            # The core of a small line can be a single cell high, which is less than its letters are.
            box = patch.grown(0, 0.5 * (patch.height == 1)).within(whole).scaled(MAP_STRIDE, MAP_STRIDE)
            lines.append(Line(box, min(max(1, height * min(text_map.shape) * MAP_STRIDE), box.height), share, 0))
    return lines


def line_boxes(text_map: Floats) -> list[Box]:
    """The patches of ink, with rows that touch parted, and words that follow each other joined."""
    ink = text_map >= min(INK_LEVEL, 0.7 * text_map.max())
    # A set, because one patch can lie within the box of another.
    words = {word for patch in patches_of(ink) for word in rows_of(patch, text_map, ink)}
    lines: list[list[Box]] = []
    for word in sorted(words):
        line = next((line for line in lines if follows(line[-1], word)), None)
        if line:
            line.append(word)
        else:
            lines.append([word])
    return [enclosing(line) for line in lines]


def patches_of(ink: Mask) -> list[Box]:
    outlines, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [Box(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, outlines)]


def rows_of(patch: Box, text_map: Floats, ink: Mask) -> list[Box]:
    """Cuts the halo off a patch, and parts it where the ink thins between rows."""
    cells = text_map[patch.slices]
    core = ink[patch.slices] & (cells >= CORE_LEVEL * cells.max())
    profile = (cells * core).sum(axis=1)
    around = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    core[profile < VALLEY_BELOW * around] = False
    return [row.shifted(patch.x0, patch.y0) for row in patches_of(core)]


def follows(before: Box, word: Box) -> bool:
    level = before.within(word).height >= 0.5 * max(before.height, word.height)
    return level and word.x0 - before.x1 < WORD_GAP * min(before.height, word.height)
