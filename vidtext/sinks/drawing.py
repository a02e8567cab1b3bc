"""Draws text blocks and boxes on a picture, in place, in RGB or on one plane of any other layout."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import BLOCKS, blocks_under
from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Reading
from vidtext.core.records.frames import Frame, Pixels, Size
from vidtext.core.records.result import Result

Colour = Sequence[float]

BLOCK_RGB, TRACK_RGB, PERSISTENT_RGB = (255, 40, 160), (60, 255, 120), (255, 200, 40)
DARKEST_SHADE = 0.3


class Marks(NamedTuple):
    """Blocks with their scores, coarse to fine, and boxes with their colours. All are fractions of the picture."""

    blocks: list[tuple[Box, float]]
    boxes: Sequence[tuple[Box, Colour]]

    @classmethod
    def of(cls, reading: Reading) -> Marks:
        scores = reading.text_scores
        blocks = [(Box(*BLOCKS[n].box), float(scores[n])) for n in np.flatnonzero(scores)]
        return cls(blocks, [(box, TRACK_RGB) for box in reading.boxes])

    def draw(self, plane: Pixels, channels_of: Callable[[Colour], Colour] = tuple) -> None:
        """`plane` is (height, width, channels), and `channels_of` gives their values for an RGB colour."""
        height, width = plane.shape[:2]
        blocks = [(box.scaled(width, height).rounded(0), score) for box, score in self.blocks]
        tint, line_px = channels_of(BLOCK_RGB), max(1, round(min(width, height) / 360))
        # Each from the original, so that shades do not pile up.
        for box, patch in [(box, shaded(plane[box.slices], tint, score)) for box, score in blocks]:
            plane[box.slices] = patch
        for box, _ in blocks:
            outline(plane, box, tint, line_px)
        for box, rgb in self.boxes:
            outline(plane, box.scaled(width, height).grown(4 * line_px, 4 * line_px), channels_of(rgb), 2 * line_px)

    def alone(self, pixels: Pixels) -> Pixels:
        """Black but for the blocks."""
        kept = np.zeros_like(pixels)
        for box, _ in self.blocks:
            area = box.scaled(*pixels.shape[1::-1]).rounded(0).slices
            kept[area] = pixels[area]
        return kept


class Painter:
    """Marks the frames of a result's video. `blank` blacks out all but the text blocks, and draws nothing."""

    def __init__(self, result: Result, blank: bool) -> None:
        self._result, self.blank, self._tracks = result, blank, result.chosen_tracks
        self._firsts = [moment.first_frame for moment in result.timeline]
        self._track_frames = np.array([(track.first_frame, track.last_frame) for track in self._tracks]).reshape(-1, 2)
        settings = result.scan_settings
        self._is_filtered = bool(settings.kind or settings.ignore_kind or settings.roi or settings.exclude)

    def paint(self, frame: Frame, size: Size) -> Pixels:
        pixels, marks = frame.picture.rgb(size), self.marks_on(frame)
        if self.blank:
            return marks.alone(pixels)
        marks.draw(painted := pixels.copy())
        return painted

    def marks_on(self, frame: Frame) -> Marks:
        index = frame.index
        digits = self._result.timeline[bisect_right(self._firsts, index) - 1].blocks
        shown = np.flatnonzero((self._track_frames[:, 0] <= index) & (index <= self._track_frames[:, 1]))
        tracks = [self._tracks[n] for n in shown]
        boxes = [(track.box_at(frame.time_s), PERSISTENT_RGB if track.persistent else TRACK_RGB) for track in tracks]
        wanted = blocks_under(box for box, _ in boxes) | (not self._is_filtered)
        lit = zip(BLOCKS, digits, wanted, strict=False)
        return Marks([(Box(*block.box), int(n) / 9) for block, n, is_wanted in lit if is_wanted and n != "0"], boxes)


def shaded(patch: Pixels, tint: Colour, score: float) -> Pixels:
    shade = DARKEST_SHADE * score
    mixing = np.column_stack([np.eye(len(tint)) * (1 - shade), np.multiply(tint, shade)])
    return cv2.transform(patch, mixing).reshape(patch.shape)


def outline(plane: Pixels, box: Box, colour: Colour, line_px: int) -> None:
    area = plane[box.slices]
    area[:line_px] = area[-line_px:] = area[:, :line_px] = area[:, -line_px:] = colour


def encoded(pixels: Pixels, suffix: str, quality: int = 95) -> bytes:
    options = [] if suffix == ".png" else [cv2.IMWRITE_JPEG_QUALITY, quality]
    return cv2.imencode(suffix, pixels[..., ::-1], options)[1].tobytes()
