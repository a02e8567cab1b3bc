"""A master that has been scanned, and its frames beside those of another."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from vidtext.checking.alignment import Run
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Frame
from vidtext.core.records.result import Result
from vidtext.core.records.tracks import Track
from vidtext.exporting.rereading import Rereading


@dataclass(frozen=True)
class Master:
    """`area` is the part of its picture that the other master shows too."""

    result: Result
    video: Rereading
    area: Box

    @property
    def area_px(self) -> Box:
        return self.area.scaled(self.result.source.width, self.result.source.height)

    def from_shared(self, box: Box) -> Box:
        return box.scaled(self.area.width, self.area.height).shifted(self.area.x0, self.area.y0)

    def to_shared(self, box: Box) -> Box:
        return box.shifted(-self.area.x0, -self.area.y0).scaled(1 / self.area.width, 1 / self.area.height)

    def tracks_at(self, box: Box, start_s: float, end_s: float) -> list[Track]:
        """Those that are over a box of the shared area at some time between the two."""
        own = self.from_shared(box)
        return [t for t in self.result.tracks if t.start <= end_s and start_s < t.end and t.box.overlap(own) > 0.3]

    def frames_at[Key](self, times_s: Mapping[Key, float]) -> Iterator[tuple[Key, Frame]]:
        if times_s:
            playhead = Playhead(self, sorted(times_s.values()))
            yield from ((key, playhead.at(times_s[key])) for key in sorted(times_s, key=times_s.__getitem__))


class Playhead:
    """Gives the frame that is nearest to each time, as the times go up."""

    def __init__(self, master: Master, wanted_s: list[float]) -> None:
        self._half_s = 0.5 / master.result.source.frame_rate
        self._frames = master.video.frames(wanted_s)
        self._shown, self._next = next(self._frames), next(self._frames, None)

    def at(self, time_s: float) -> Frame:
        while self._next and self._next.time_s <= time_s + self._half_s:
            self._shown, self._next = self._next, next(self._frames, None)
        return self._shown


def pairs_of(first: Master, second: Master, runs: Iterable[Run]) -> Iterator[tuple[Frame, Frame]]:
    for run in runs:
        other = Playhead(second, [max(0, run.start + run.offset)])
        for frame in first.video.frames([run.start]):
            if (middle_s := frame.time_s + frame.duration_s / 2) >= run.end:
                break
            if middle_s >= run.start:
                yield frame, other.at(frame.time_s + run.offset)
