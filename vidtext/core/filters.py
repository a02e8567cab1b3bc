"""Removes the text that the settings leave out, by its place or its height, from a frame's scores."""

import cv2
import numpy as np

from vidtext.core.records.blocks import Mask, reduce_blocks
from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.scoring import Scores
from vidtext.core.records.settings import Settings


def filtered(scores: Scores, settings: Settings) -> Scores:
    """A block keeps its score if the text that is left in it is about as sure as any that was there."""
    if not (settings.roi or settings.exclude or settings.min_text_height):
        return scores
    text_map = scores.text_map * watched_cells(scores.text_map.shape, settings)
    if settings.min_text_height:
        text_map *= tall_cells(scores, settings.min_text_height)
    left = reduce_blocks(text_map, np.max) >= 0.75 * reduce_blocks(scores.text_map, np.max)
    return scores._replace(blocks=scores.blocks * left, text_map=text_map)


def watched_cells(shape: tuple[int, ...], settings: Settings) -> Mask:
    watched = np.zeros(shape, bool)
    for area in settings.roi or [WHOLE]:
        watched[Box(*area).scaled(shape[1], shape[0]).slices] = True
    for area in settings.exclude:
        watched[Box(*area).scaled(shape[1], shape[0]).grown(1, 1).slices] = False  # the map spills over a tight box
    return watched


def tall_cells(scores: Scores, least_height: float) -> Mask:
    """One cell's estimate of the height is noisy, so each takes the mean of the text around it."""
    ink = cv2.resize(scores.text_map, scores.line_height.shape[::-1], interpolation=cv2.INTER_AREA) ** 2
    height = cv2.blur(ink * scores.line_height, (9, 3)) / (cv2.blur(ink, (9, 3)) + 1e-9)
    return cv2.resize(height, scores.text_map.shape[::-1], interpolation=cv2.INTER_NEAREST) >= least_height
