"""Draws a result's text blocks and track boxes on the frames of its video."""

from bisect import bisect_right

import cv2
import numpy as np

from vidtext.core.blocks import BLOCKS
from vidtext.core.boxes import Box
from vidtext.core.frames import Pixels
from vidtext.core.result import Result

BLOCK_RGB, TRACK_RGB, PERSISTENT_RGB = (255, 40, 160), (60, 255, 120), (255, 200, 40)
DARKEST_SHADE = 0.3


class Painter:
    """`blank` blacks out all but the text blocks, and draws nothing."""

    def __init__(self, result: Result, blank: bool) -> None:
        self._result, self._blank = result, blank
        self._firsts = [moment.first_frame for moment in result.timeline]
        self._track_frames = np.array([(track.first_frame, track.last_frame) for track in result.tracks]).reshape(-1, 2)

    def paint(self, pixels: Pixels, frame: int) -> Pixels:
        height, width = pixels.shape[:2]
        digits = self._result.timeline[bisect_right(self._firsts, frame) - 1].blocks
        blocks = [
            (Box(*block.box).scaled(width, height).rounded(0), int(n))
            for block, n in zip(BLOCKS, digits, strict=False)
            if n != "0"
        ]
        painted = np.zeros_like(pixels) if self._blank else pixels.copy()
        for box, ninths in blocks:  # coarse to fine, each from the original, so that shades do not pile up
            painted[box.slices] = pixels[box.slices] if self._blank else shaded(pixels[box.slices], ninths / 9)
        if self._blank:
            return painted
        line_px = max(1, round(min(width, height) / 360))
        for box, _ in blocks:
            outline(painted, box, BLOCK_RGB, line_px)
        for n in np.flatnonzero((self._track_frames[:, 0] <= frame) & (frame <= self._track_frames[:, 1])):
            track = self._result.tracks[n]
            box = track.box.scaled(width, height).grown(3 * line_px, 3 * line_px)
            outline(painted, box, PERSISTENT_RGB if track.persistent else TRACK_RGB, 2 * line_px)
        return painted


def shaded(pixels: Pixels, score: float) -> Pixels:
    shade = DARKEST_SHADE * score
    return cv2.transform(pixels, np.column_stack([np.eye(3) * (1 - shade), np.multiply(BLOCK_RGB, shade)]))


def outline(pixels: Pixels, box: Box, rgb: tuple[int, int, int], line_px: int) -> None:
    rows, cols = box.within(Box(0, 0, *pixels.shape[1::-1])).slices
    cv2.rectangle(pixels, (cols.start, rows.start), (cols.stop - 1, rows.stop - 1), rgb, line_px)


def encoded(pixels: Pixels, suffix: str, quality: int = 95) -> bytes:
    options = [] if suffix == ".png" else [cv2.IMWRITE_JPEG_QUALITY, quality]
    return cv2.imencode(suffix, pixels[..., ::-1], options)[1].tobytes()
