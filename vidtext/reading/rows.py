"""Reads one row with PP-OCR, out to its true ends."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels
from vidtext.reading.paddle import Letter, Paddle
from vidtext.reading.samples import Crop
from vidtext.reading.spelling import spaced

# Lengths are in heights of the line.
FIRST_MARGIN, PADDING = 1.3, 0.03
OWN_MARGIN = 0.15  # a letter this far outside the box is the line's without question
NEXT_WITHIN, NEXT_FROM_CHANCE = 1.3, 0.7  # of a letter further out, from its neighbour
SURE_FROM = 0.9  # for the least sure letter
LEAST_PX = 4
VALLEY_BELOW, LEAST_ROW = 0.65, 0.2  # of the stems above and below it, and of the box that the rows share
ITALIC_LEANS = 0.18, 0.27


class Row(NamedTuple):
    """A picture of a line that lies level, with the line's box in it."""

    pixels: Pixels
    box: Box
    is_piece: bool = False

    @classmethod
    def of(cls, view: Crop, limits: Box, turned: bool) -> Row | None:
        """`limits` keep it off its neighbours. A column is `turned`, so that its top is on the left."""
        rows, columns = view._replace(box=limits.within(view.area)).inner.slices
        pixels, box = view.pixels[rows, columns], view.inner.shifted(-columns.start, -rows.start)
        box = box.within(Box(0, 0, pixels.shape[1], pixels.shape[0]))
        if min(box.width, box.height) < LEAST_PX:
            return None
        if not turned:
            return cls(pixels, box, view.is_piece)
        width = pixels.shape[1]
        return cls(np.ascontiguousarray(np.rot90(pixels)), Box(box.y0, width - box.x1, box.y1, width - box.x0))

    def around(self, margin: float, padding: float) -> Row:
        rows, columns = self.box.grown(margin * self.box.height, padding * self.box.height).slices
        return Row(self.pixels[rows, columns], self.box.shifted(-columns.start, -rows.start))

    @property
    def is_italic(self) -> bool:
        """The edges of upright stems pile up in a few columns. Those of italics do once they are sheared back."""
        grey = cv2.cvtColor(self.around(0, -0.1).pixels, cv2.COLOR_RGB2GRAY)
        edges = cv2.Sobel(grey, cv2.CV_32F, 1, 0)

        def piling(lean: float) -> float:
            sheared = cv2.warpAffine(edges, np.array([[1, lean, 0], [0, 1, 0]], float), edges.shape[::-1])
            return float(np.square(sheared.sum(axis=0)).sum())

        return max(map(piling, ITALIC_LEANS)) > 1.05 * piling(0)

    def tight_rows(self) -> list[Row]:
        """The bands between which upright stems thin out, if there are several."""
        grey = cv2.cvtColor(self.around(0, 0).pixels, cv2.COLOR_RGB2GRAY)
        stems = np.abs(cv2.Sobel(grey, cv2.CV_32F, 1, 0)).mean(axis=1)
        around = np.minimum(np.maximum.accumulate(stems), np.maximum.accumulate(stems[::-1])[::-1])
        is_inked = stems >= VALLEY_BELOW * np.maximum(around, 0.5 * stems.max())
        edges = int(self.box.y0) + np.flatnonzero(np.diff(is_inked, prepend=False, append=False)).reshape(-1, 2)
        bands = [self.box._replace(y0=y0, y1=y1) for y0, y1 in edges.tolist()]
        bands = [band.grown(0, 0.12 * band.height) for band in bands if band.height >= LEAST_ROW * self.box.height]
        whole = Box(0, 0, self.pixels.shape[1], self.pixels.shape[0])
        return [Row(self.pixels, band.within(whole)) for band in bands if len(bands) > 1]

    def scaled(self, factor: float) -> Row:
        how = cv2.INTER_CUBIC if factor > 1 else cv2.INTER_AREA
        return Row(
            cv2.resize(self.pixels, None, fx=factor, fy=factor, interpolation=how), self.box.scaled(factor, factor)
        )


class Attempt(NamedTuple):
    """The letters' places are in heights of the line, from its box's left edge."""

    letters: list[Letter]
    features: Floats

    @property
    def confidence(self) -> float:
        return fmean([letter.chance for letter in self.letters if letter.text != " "] or [0])

    @property
    def is_sure(self) -> bool:
        return min((letter.chance for letter in self.letters if letter.text != " "), default=0) >= SURE_FROM

    @property
    def merit(self) -> float:
        """A letter adds to it if it is likelier right than wrong, so that a shorter reading is not favoured."""
        return sum(2 * letter.chance - 1.2 for letter in self.letters if letter.text != " ")


def read_row(paddle: Paddle, row: Row, padding: float = PADDING, stretch: float = 1) -> Attempt:
    for margin in FIRST_MARGIN, 4:
        part = row.around(margin, padding)
        letters, features = paddle.read(part.pixels, stretch)
        height, length = part.box.height, part.box.width / part.box.height
        unit, start = part.pixels.shape[0] / height, part.box.x0 / height
        letters = spaced([letter._replace(x=letter.x * unit - start) for letter in letters])
        letters = [letter for letter in letters if 0 <= letter.x < length] if row.is_piece else own(letters, length)
        reach = max(-letters[0].x, letters[-1].x - length) if letters else 0
        if reach < FIRST_MARGIN - 1 or part.pixels.shape[1] == row.pixels.shape[1]:
            break
    return Attempt(letters, features)


def own(letters: list[Letter], length: float) -> list[Letter]:
    """Those in the box, and those that carry the line on beyond it."""
    inside = [n for n, letter in enumerate(letters) if -OWN_MARGIN <= letter.x <= length + OWN_MARGIN]
    inside = [n for n in inside if letters[n].text != " "]
    if not inside:
        return []
    ends = []
    for end, step in (inside[0], -1), (inside[-1], 1):
        for n in range(end + step, len(letters) if step > 0 else -1, step):
            if letters[n].text != " ":
                if abs(letters[n].x - letters[end].x) > NEXT_WITHIN or letters[n].chance < NEXT_FROM_CHANCE:
                    break
                end = n
        ends.append(end)
    return letters[ends[0] : ends[1] + 1]


def further_attempts(paddle: Paddle, rows: Sequence[Row]) -> Iterator[Attempt]:
    yield read_row(paddle, rows[0], padding=0.14, stretch=1.3)
    yield from (read_row(paddle, row) for row in rows[1:2])
    yield read_row(paddle, rows[0], padding=-0.06, stretch=0.9)


def best_reading(paddle: Paddle, first: Attempt, rows: Sequence[Row]) -> Attempt:
    """A doubtful line is read again, framed otherwise or in a single frame, until two readings agree."""
    attempts, more = [first], further_attempts(paddle, rows)
    while not attempts[-1].is_sure and (attempt := next(more, None)):
        attempts.append(attempt)
        if len(same := [other for other in attempts if spelt(other.letters) == spelt(attempt.letters)]) > 1:
            return max(same, key=lambda attempt: attempt.merit)
    return max(attempts, key=lambda attempt: attempt.merit)


def spelt(letters: Sequence[Letter]) -> str:
    return "".join(letter.text for letter in letters)
