"""What a stream must show, and what it must not."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.kinds import KINDS
from vidtext.core.records.settings import Settings, parse_kinds
from vidtext.errors import UsageError
from vidtext.extras import needs_extra

INSIDE_FROM = 0.5  # of the line or of the area, whichever is smaller
SHORTEST_WITHIN_S = 0.5  # about what it takes to be sure of a line
LONGEST_PATTERN = 10_000


def plain(text: str) -> str:
    """With one kind of space, and one way to write an accent."""
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", text))


@dataclass(frozen=True)
class Rule:
    """It is about the text that fits all of `area`, `kind` and `pattern`.

    area: `(x0, y0, x1, y1)` in fractions of the picture.
    pattern: a regular expression, sought in a track's words whatever their case.
    cooldown: the least seconds from one alert to the next.
    """

    name: str
    area: Sequence[float] = WHOLE
    kind: str | Sequence[str] = ()
    pattern: str | None = None
    cooldown: float = 0

    def __post_init__(self) -> None:
        area = self.area
        if not (len(area) == 4 and 0 <= area[0] < area[2] <= 1 and 0 <= area[1] < area[3] <= 1):
            raise UsageError(f"area is [x0, y0, x1, y1] in fractions of the picture, as in [0, 0.8, 1, 1], not {area}")
        if not 0 <= self.cooldown < math.inf:
            raise UsageError(f"cooldown is 0 or more seconds, not {self.cooldown}")
        object.__setattr__(self, "area", Box(*area))
        object.__setattr__(self, "kind", parse_kinds(self.kind) or KINDS)
        if self.pattern is not None and self.finds(""):
            raise UsageError(f"pattern {self.pattern!r} would match any text")

    @property
    def takes_any_kind(self) -> bool:
        return self.kind == KINDS

    def covers(self, boxes: Iterable[Box]) -> bool:
        return any(box.overlap(Box(*self.area)) >= INSIDE_FROM for box in boxes)

    def finds(self, text: str) -> bool:
        return self.pattern is None or bool(self._search(plain(text).strip()))

    def check_in_view(self, settings: Settings) -> None:
        area = Box(*self.area)
        is_looked_at = any(area.shared(Box(*roi)) for roi in settings.roi or [WHOLE])
        if not is_looked_at or any(area.within(Box(*excluded)) == area for excluded in settings.exclude):
            raise UsageError("area is left out by the stream's roi or exclude, so no text would be seen there")

    @cached_property
    def _search(self) -> Callable[[str], object]:
        """RE2 never backtracks, so no pattern can stall a stream."""
        with needs_extra("ocr"):
            import re2
        if len(self.pattern or "") > LONGEST_PATTERN:
            raise UsageError(f"pattern is over the limit of {LONGEST_PATTERN} characters")
        options = re2.Options()
        options.case_sensitive, options.log_errors, options.never_capture = False, False, True
        try:
            search: Callable[[str], object] = re2.compile(plain(self.pattern or ""), options).search
        except re2.error as error:
            raise UsageError(f"pattern is not a regular expression of RE2: {error.args[0].decode()}") from None
        return search


@dataclass(frozen=True)
class Expect(Rule):
    """Such text must be seen at least once `within` so many seconds. With `changing`, it must change that often."""

    within: float = 5
    changing: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not SHORTEST_WITHIN_S <= self.within < math.inf:
            raise UsageError(f"within is {SHORTEST_WITHIN_S} or more seconds, not {self.within}")


@dataclass(frozen=True)
class Forbid(Rule):
    """Such text must never be seen."""
