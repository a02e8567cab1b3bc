"""A track as a result holds it."""

from dataclasses import dataclass, replace

from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Sighting, seconds
from vidtext.core.records.kinds import Kind
from vidtext.core.records.paths import Path, Waypoint, box_at
from vidtext.core.records.words import Words

ONE_ROW_BELOW = 1.5  # line heights


@dataclass(frozen=True, slots=True)
class Track:
    """One piece of text. `text` is None until it is read.

    `box`, `path` and `line_height` are fractions of the picture. Older results lack the fields that can be None.
    """

    id: int
    start: float
    end: float
    first_frame: int
    last_frame: int
    score: float
    box: Box
    persistent: bool
    moving: bool
    best_time: float
    text: str | None = None
    line_height: float | None = None
    kind: Kind | None = None
    path: tuple[Waypoint, ...] | None = None
    confidence: float | None = None
    script: str | None = None
    italic: bool | None = None

    @classmethod
    def of(cls, seen: Sighting, number: int) -> Track:
        return cls(
            id=number,
            start=seen.start,
            end=seen.end,
            first_frame=seen.first_frame,
            last_frame=seen.last_frame,
            score=seen.score,
            box=seen.box.rounded(4),
            persistent=seen.persistent,
            moving=seen.moving,
            best_time=seen.best_time,
            line_height=round(seen.line_height, 4),
            kind=seen.kind,
            path=tuple((seconds(time_s), *Box(*box).rounded(4)) for time_s, *box in seen.path),
        )

    def with_words(self, words: Words | None) -> Track:
        if not words:
            return self
        return replace(self, text=words.text, confidence=words.confidence, script=words.script, italic=words.italic)

    @property
    def waypoints(self) -> Path:
        return self.path or [(self.start, *self.box), (self.end, *self.box)]

    def box_at(self, time_s: float) -> Box:
        return box_at(self.waypoints, time_s)

    @property
    def is_one_row(self) -> bool:
        return self.box.height < ONE_ROW_BELOW * (self.line_height or 0)
