"""What a source gives besides frames: breaks between them, and time that it cannot vouch for."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vidtext.core.records.frames import Frame
from vidtext.sources.clock import Clock

JUMP_FROM_S, JUMP_FROM_FRAMES = 1, 4


class Break(NamedTuple):
    """The next frame does not go on from the last one, so whatever is on screen ends here."""

    reason: str
    dropped_frames: int = 0


class Unread(NamedTuple):
    """Finding no text here proves nothing. Any damaged frame in it comes next, and its text counts."""

    start_s: float
    end_s: float


type Item = Frame | Break | Unread


class Continuity:
    """Finds the breaks that only the frames of a live stream show. In a file, a long frame is just a long frame."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._restarts, self._usual_s = clock, clock.restarts, 0.0
        self._previous: Frame | None = None

    def break_before(self, frame: Frame) -> Break | None:
        previous, self._previous = self._previous, frame
        restarted, self._restarts = self._clock.restarts > self._restarts, self._clock.restarts
        if previous is None:
            return None
        usual_s, self._usual_s = self._usual_s, frame.time_s - previous.time_s
        if restarted or self._usual_s > max(JUMP_FROM_S, JUMP_FROM_FRAMES * usual_s):
            return Break("timestamp jump")
        return Break("new resolution") if frame.picture.size != previous.picture.size else None

    def marked(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if isinstance(item, Break):
                self._previous = None
            elif isinstance(item, Frame) and (found := self.break_before(item)):
                yield found
            yield item


def joined(ranges: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """In order, with those that touch made one."""
    found: list[tuple[float, float]] = []
    for start_s, end_s in sorted(ranges):
        if found and start_s <= found[-1][1]:
            found[-1] = found[-1][0], max(end_s, found[-1][1])
        else:
            found.append((start_s, end_s))
    return found
