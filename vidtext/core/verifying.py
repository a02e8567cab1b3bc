"""The second stage: what the verifier is shown of a line, and what its verdicts do to the line's scores."""

import math
from collections.abc import Sequence
from statistics import fmean

import cv2

from vidtext.core.lines import COLUMN_FROM, find_lines
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Picture, Pixels
from vidtext.core.records.scoring import CROP_SIZE, MAP_STRIDE, Line, Scorer, Scores, Verdict

CROP_LINES = 1.7  # a crop's height, in heights of its line
SLANT_LINES = 2  # a box that is taller than its line is shown whole, up to this many times the line's height
# Each stage's say, in log-odds. They are fitted on validation frames.
WRITING_WEIGHTS = 0.5, 0.5
OVERLAY_WEIGHTS = 0.5, 0.5


def verifier_crop(picture: Picture, box: Box, line_height: float) -> Pixels:
    """The middle of a line, from the source's own pixels. A column is laid on its side.

    `box` is in fractions of the picture, and `line_height` is a fraction of the picture's height.
    """
    width, height = picture.size
    area, is_column = crop_area(box.scaled(width, height), line_height * height)
    crop = picture.crop(area.scaled(1 / width, 1 / height), CROP_SIZE[::-1] if is_column else CROP_SIZE)
    return cv2.rotate(crop, cv2.ROTATE_90_COUNTERCLOCKWISE) if is_column else crop


def crop_area(box: Box, line_height_px: float) -> tuple[Box, bool]:
    """In pixels, and whether the line is a column."""
    is_column = box.height > COLUMN_FROM * max(box.width, line_height_px)
    across = CROP_LINES * max(1, min(box.width if is_column else box.height, SLANT_LINES * line_height_px))
    along = across * CROP_SIZE[0] / CROP_SIZE[1]
    width, height = (across, along) if is_column else (along, across)
    return box.grown((width - box.width) / 2, (height - box.height) / 2), is_column


def revised(score: float, verdicts: Sequence[Verdict]) -> float:
    """A line's final score, from the first stage's and the verdicts on any crops of it."""
    return weighed(score, [verdict.writing for verdict in verdicts], WRITING_WEIGHTS)


def revised_overlay(overlay: float | None, verdicts: Sequence[Verdict]) -> float | None:
    """Likewise for `Line.overlay`."""
    opinions = [verdict.overlaid for verdict in verdicts if verdict.overlaid is not None]
    return None if overlay is None else weighed(overlay, opinions, OVERLAY_WEIGHTS)


def weighed(first: float, seconds: Sequence[float], weights: tuple[float, float]) -> float:
    if not seconds:
        return first
    return 1 / (1 + math.exp(-weights[0] * log_odds(first) - weights[1] * fmean(map(log_odds, seconds))))


def log_odds(score: float) -> float:
    return math.log((score + 1e-4) / (1 - score + 1e-4))


def line_crop(picture: Picture, scores: Scores, line: Line) -> Pixels:
    """`verifier_crop` of one of the lines in a picture's scores."""
    height_px, width_px = (MAP_STRIDE * side for side in scores.text_map.shape)
    return verifier_crop(picture, line.box.scaled(1 / width_px, 1 / height_px), line.height_px / height_px)


def verified_lines(scorer: Scorer, picture: Picture, scores: Scores) -> list[Line]:
    """A still picture's candidate lines, with their final scores."""
    lines = find_lines(scores, scorer.model.candidate_threshold)
    if not (lines and scorer.model.has_verifier):
        return lines
    verdicts = scorer.verify([line_crop(picture, scores, line) for line in lines])
    return [
        line._replace(score=revised(line.score, [verdict]), overlay=revised_overlay(line.overlay, [verdict]))
        for line, verdict in zip(lines, verdicts, strict=True)
    ]


def still_score(scorer: Scorer, picture: Picture) -> float:
    """A still picture's score through both stages: that of its best line."""
    [scores] = scorer.score([picture])
    first = float(scores.blocks.max())
    if not scorer.model.has_verifier:
        return first
    lines = verified_lines(scorer, picture, scores)
    return max((line.score for line in lines), default=min(first, scorer.model.candidate_threshold) / 2)
