"""Tracks as they happen. It applies the rules of `tracks` to what has been seen so far, and forgets what is over."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Sighting
from vidtext.core.records.notices import Kind, new_id
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.tracking.tracks import (
    ALWAYS_PERSISTENT_FROM_S,
    MOVING_GAP_S,
    TOGETHER_WITHIN_S,
    are_neighbours,
    merged,
    stays,
)

INSIDE = Box(0.05, 0.05, 0.95, 0.95)  # the next item of a crawl comes in from beyond this


@dataclass
class Series:
    first_s: float
    last_s: float
    shown_s: float = 0
    persistent: bool = False


@dataclass(eq=False)
class LiveTrack:
    whole: Sighting  # all of its lines so far
    lines: dict[int, Sighting]  # those on screen
    series: set[int] = field(default_factory=set)  # its persistent ones
    persistent: bool = False
    id: str = field(default_factory=new_id)

    def takes(self, line: Sighting) -> bool:
        if line.series in self.series:
            return True
        if self.whole.moving and line.box.overlap(self.whole.box) > 0.5:
            return line.moving or line.box.within(INSIDE) != line.box
        return abs(line.start - self.whole.start) <= TOGETHER_WITHIN_S and are_neighbours(self.whole, line)

    def add(self, line: Sighting) -> None:
        self.lines[line.number] = line
        whole = merged([self.whole, line])
        self.whole = whole if whole.moving else replace(whole, box=merged(list(self.lines.values())).box)


class LiveTracks:
    def __init__(self, shortest_s: float) -> None:
        self.open: list[LiveTrack] = []
        self._shortest_s = shortest_s
        self._series: dict[int, Series] = {}

    def update(
        self, ended: list[Sighting], on_screen: list[Sighting], now_s: float, watched_s: float
    ) -> list[tuple[Kind, LiveTrack]]:
        changes: list[tuple[Kind, LiveTrack]] = []
        for line in sorted([*ended, *on_screen], key=lambda line: line.start):
            persistent = self._count(line, watched_s)
            track = next((track for track in self.open if line.number in track.lines), None)
            track = track or next((track for track in self.open if track.takes(line)), None)
            if not track and line.duration_s >= self._shortest_s - TIME_SLACK_S:
                self.open.append(track := LiveTrack(line, {}, persistent=persistent))
                changes.append(("track_start", track))
            if track:
                track.add(line)
                track.series |= {line.series} if persistent else set()
        for track in self.open:
            track.lines = {line.number: line for line in on_screen if line.number in track.lines}
            if (
                not track.persistent
                and track.lines
                and all(line.series in track.series for line in track.lines.values())
            ):
                track.persistent = True
                changes.append(("track_persistent", track))
        self._series = {key: series for key, series in self._series.items() if is_recent(series, now_s)}
        return changes + self.end([track for track in self.open if is_over(track, now_s)])

    def end(self, tracks: Iterable[LiveTrack]) -> list[tuple[Kind, LiveTrack]]:
        ended = list(tracks)
        self.open = [track for track in self.open if track not in ended]
        return [("track_end", track) for track in ended]

    def _count(self, line: Sighting, watched_s: float) -> bool:
        """Adds to the time that the line's series has been shown, and says whether it is persistent."""
        if line.moving:
            return False
        series = self._series.setdefault(line.series, Series(line.start, line.start))
        series.shown_s += max(0, line.end - max(line.start, series.last_s))
        series.last_s = max(series.last_s, line.end)
        series.persistent = series.persistent or stays(series.shown_s, series.last_s - series.first_s, watched_s)
        return series.persistent


def is_recent(series: Series, now_s: float) -> bool:
    return series.first_s <= now_s < series.last_s + ALWAYS_PERSISTENT_FROM_S


def is_over(track: LiveTrack, now_s: float) -> bool:
    """A crawl has gaps between its items, and a clock can be lost for a moment."""
    may_resume = track.persistent or track.whole.moving
    return not track.lines and now_s >= track.whole.end + MOVING_GAP_S * may_resume - TIME_SLACK_S
