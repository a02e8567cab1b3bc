"""What the detector reports. Times are in seconds, with `end` exclusive and `last_frame` inclusive."""

from dataclasses import dataclass

from vidtext.core.blocks import Floats, Mask
from vidtext.core.spans import Span


def seconds(time_s: float) -> float:
    return round(time_s, 6)


@dataclass(frozen=True, slots=True)
class TextBlock:
    """One cell of the `grid` x `grid` partition of the displayed picture."""

    grid: int
    row: int
    col: int
    score: float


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


Event = Reading | TextStart | Segment
