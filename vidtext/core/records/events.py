"""What the detector reports. Times are in seconds, with `end` exclusive and `last_frame` inclusive."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vidtext.core.records.blocks import BLOCKS, Floats, Mask
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Frame
from vidtext.core.records.kinds import Kind
from vidtext.core.records.paths import Path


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


class Span(NamedTuple):
    """Frames in a row that share one set of block scores. At most the first was `scored`."""

    first_frame: int
    last_frame: int
    start_s: float
    end_s: float
    scores: Floats
    scored: bool


class Region(NamedTuple):
    """One line of text. `box` is in fractions of the picture. A line that has no track yet has no `kind` either."""

    box: Box
    score: float
    track: int | None
    kind: Kind | None


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """The smoothed scores of a few frames, and which blocks are text, both in the order of `BLOCKS`."""

    span: Span
    is_text: Mask
    regions: tuple[Region, ...] = ()

    @property
    def text_scores(self) -> Floats:
        return self.span.scores * self.is_text

    @property
    def boxes(self) -> tuple[Box, ...]:
        return tuple(region.box for region in self.regions)


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """One piece of text, from its coming to its going. `number` counts a detector's tracks from 1.

    `box`, `path` and `line_height` are fractions of the picture.
    """

    number: int
    start: float
    end: float
    first_frame: int
    last_frame: int
    block_scores: Floats
    box: Box
    path: Path
    line_height: float
    best_time: float
    kind: Kind
    persistent: bool
    moving: bool
    lines: tuple[int, ...] = ()  # the numbers of its latest lines, as in a `Glimpse`
    traits: dict[str, float] = field(default_factory=dict)  # what its kind was named from

    @property
    def score(self) -> float:
        return round(float(self.block_scores.max()), 3)

    @property
    def blocks(self) -> tuple[TextBlock, ...]:
        return text_blocks(self.block_scores)


@dataclass(frozen=True, slots=True)
class TrackUpdate:
    """A track has begun, or turns out to be of another kind, or persistent. Its `Sighting` follows when it ends."""

    so_far: Sighting
    is_new: bool


@dataclass(frozen=True, slots=True, eq=False)
class Glimpse:
    """Where one line of a track is in a frame, for whoever wants its pixels. It holds the source's picture.

    `travel` is how far the letters have moved in all. Like `box`, it is in fractions of the picture. A line can pass
    to another track, and its latest glimpse, or the track's `Sighting`, has the last word on that.
    """

    track: int
    line: int
    frame: Frame
    box: Box
    travel: tuple[float, float]
    changed_s: float  # when its words last grew or ticked


Event = Reading | TextStart | Segment | TrackUpdate | Sighting | Glimpse
