"""What the detector reports. Times are in seconds, with `end` exclusive and `last_frame` inclusive."""

from dataclasses import dataclass

import numpy as np

from vidtext.core.records.blocks import BLOCKS, Floats, Mask
from vidtext.core.records.boxes import Box
from vidtext.core.records.spans import Span

OWN_SHARE = 0.5  # of a line's score: with less in text blocks, it only borders on text


def seconds(time_s: float) -> float:
    return round(float(time_s), 6)


@dataclass(frozen=True, slots=True)
class TextBlock:
    """One cell of the `grid` x `grid` partition of the displayed picture."""

    grid: int
    row: int
    col: int
    score: float


def text_blocks(scores: Floats) -> tuple[TextBlock, ...]:
    return tuple(TextBlock(*BLOCKS[n], round(float(scores[n]), 3)) for n in np.flatnonzero(scores))


@dataclass(frozen=True, slots=True)
class TextStart:
    """Text has been on screen long enough to count. A `Segment` with the same start follows when it ends."""

    start: float
    first_frame: int
    score: float


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of time with text on screen. Scores are maxima over it."""

    start: float
    end: float
    first_frame: int
    last_frame: int
    score: float
    blocks: tuple[TextBlock, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """The smoothed scores of a few frames, and which blocks are text, both in the order of `BLOCKS`."""

    span: Span
    is_text: Mask

    @property
    def text_scores(self) -> Floats:
        return self.span.scores * self.is_text

    @property
    def boxes(self) -> tuple[Box, ...]:
        """Of its lines of text, as fractions of the picture."""
        look, scores = self.span.look, self.text_scores
        height, width = look.grey.shape
        lines = (line for line in look.lines if (line.share * scores).max() > OWN_SHARE * line.score)
        return tuple(line.box.scaled(1 / width, 1 / height).rounded(4) for line in lines)


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """One line of text, from its coming to its going. `build_tracks` makes tracks of them.

    `box` and `line_height` are fractions of the picture. Lines that mostly repeat each other share a `series`.
    """

    start: float
    end: float
    first_frame: int
    last_frame: int
    block_scores: Floats
    box: Box
    line_height: float
    moving: bool
    best_time: float
    sharpness: float
    series: int
    number: int = 0  # of the line

    @property
    def duration_s(self) -> float:
        return self.end - self.start

    @property
    def score(self) -> float:
        return round(float(self.block_scores.max()), 3)

    @property
    def blocks(self) -> tuple[TextBlock, ...]:
        return text_blocks(self.block_scores)


Event = Reading | TextStart | Segment | Sighting
