"""The options of a scan."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vidtext.core.records.kinds import KINDS, Kind
from vidtext.errors import UsageError

TIME_SLACK_S = 0.0015  # Matroska rounds each timestamp to a millisecond
SHORTEST_TEXT_S = 0.2


def parse_area(text: str) -> list[float]:
    try:
        return [float(edge) for edge in text.strip("[]() ").split(",")]
    except ValueError:
        raise UsageError(f"an area is four numbers, such as 0,0.8,1,1, not {text}") from None


def parse_kinds(given: str | Sequence[str]) -> tuple[str, ...]:
    """Each string may itself be a list, as in `logo, clock`."""
    text = given if isinstance(given, str) else " ".join(given)
    names = [name.removesuffix("s") for name in re.findall(r"[^\s,;]+", text.lower())]
    if unknown := [name for name in names if name not in KINDS]:
        raise UsageError(f"a kind is one of {', '.join(KINDS)}, not {unknown[0]}")
    return tuple(kind for kind in KINDS if kind in names)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Times are in seconds.

    threshold: the score that means text. None is the model's own.
    min_duration: text shown for less is dropped, unless it fills the input. None is 0.2, or 0 with `every_frame`.
    max_gap: segments closer than this are joined.
    min_text_height: lower lines are not text. A fraction of the picture's short side.
    every_frame: score each frame, and keep even a flash of one.
    roi, exclude: the areas to look in (none is everywhere) and to leave out, each `(x0, y0, x1, y1)` in fractions.
    ignore_persistent: leave logos, clocks and the like out of the segments. They are still tracks.
    kind, ignore_kind: the kinds of text that count (none is all), and those that do not. Likewise.
    """

    threshold: float | None = None
    min_duration: float | None = None
    max_gap: float = 0.2
    min_text_height: float = 0.0
    every_frame: bool = False
    roi: Sequence[Sequence[float]] = ()
    exclude: Sequence[Sequence[float]] = ()
    ignore_persistent: bool = False
    kind: Sequence[str] = ()
    ignore_kind: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in "kind", "ignore_kind":
            object.__setattr__(self, name, parse_kinds(getattr(self, name)))
        if not any(self.counts(kind, False) for kind in KINDS):
            raise UsageError("the kinds that are ignored leave none to look for")
        for area in *self.roi, *self.exclude:
            if not (len(area) == 4 and 0 <= area[0] < area[2] <= 1 and 0 <= area[1] < area[3] <= 1):
                raise UsageError(f"an area is x0,y0,x1,y1 as fractions of the picture, such as 0,0.8,1,1, not {area}")
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise UsageError(f"the threshold is between 0 and 1, not {self.threshold}")
        if not 0 <= self.min_text_height <= 1:
            raise UsageError(f"the minimum text height is a fraction, such as 0.05, not {self.min_text_height}")
        for name, seconds in ("minimum duration", self.min_duration or 0), ("maximum gap", self.max_gap):
            if not 0 <= seconds < math.inf:
                raise UsageError(f"the {name} is 0 or more seconds, not {seconds}")

    @property
    def shortest_s(self) -> float:
        if self.min_duration is not None:
            return self.min_duration
        return 0 if self.every_frame else SHORTEST_TEXT_S

    @property
    def stride_s(self) -> float:
        """Any text, and any gap, that must be reported holds at least one sample."""
        return 0 if self.every_frame else min(self.shortest_s, self.max_gap)

    @property
    def leaves_text_out(self) -> bool:
        return bool(self.ignore_persistent or self.kind or self.ignore_kind)

    def counts(self, kind: Kind | None, persistent: bool) -> bool:
        wanted = kind in self.kind or not self.kind
        return wanted and kind not in self.ignore_kind and not (persistent and self.ignore_persistent)

    def resolved(self, threshold: float) -> Settings:
        """With no None left."""
        return replace(self, threshold=threshold, min_duration=self.shortest_s)


@dataclass(frozen=True)
class Window:
    """Which of a file's frames to look at: those between two times, or with `fast` only the key frames there.

    They are those of one video `stream`, by default the one that a player shows, unless `every_stream` is set.
    """

    start: float = 0
    end: float | None = None
    fast: bool = False
    stream: int | None = None
    every_stream: bool = False

    def check(self, settings: Settings) -> None:
        if not 0 <= self.start < (math.inf if self.end is None else self.end):
            raise UsageError(f"the start is 0 or more and before the end, not {self.start} with an end of {self.end}")
        if self.stream is not None and (self.stream < 0 or self.every_stream):
            raise UsageError(f"give either a stream's number, from 0, or every stream, not stream {self.stream}")
        if self.fast and settings.every_frame:
            raise UsageError("a fast scan looks at key frames only, so it cannot score every frame")
