"""Cuts crops from a detector's glimpses, and says when a track is due to be read. It runs on the detector's thread."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Event, Glimpse, Sighting, TrackUpdate
from vidtext.core.records.kinds import Kind
from vidtext.reading.flows import Crawl, Travel
from vidtext.reading.samples import Crop, Samples, fused

SETTLED_S = 0.35  # since a line's words last changed
GONE_S = 1.5  # a row of a roll that has not been seen for so long has left
RETRY_S = 1
MOST_LINES = 80  # of a track that lasts, while its lines come and go


class Shot(NamedTuple):
    """One line. `place` is in pixels of the source; in a roll, as if the first row had never moved."""

    line: int
    views: list[Crop]
    place: Box
    glimpses: int = 1


class Job(NamedTuple):
    """A track's lines. Those of a crawl or a roll go after the ones that came before, and any others replace them."""

    track: int
    kind: Kind
    shots: list[Shot]
    is_last: bool
    time_s: float


@dataclass
class Open:
    kind: Kind | None = None  # until the track has lasted long enough to be told of
    travel: Travel = field(default_factory=Travel)
    crawl: Crawl | None = None
    read: dict[int, float] = field(default_factory=dict)  # when each line had last changed, as it was last read
    retry_s: float = 0


def in_roll(views: list[Crop]) -> tuple[list[Crop], Box]:
    """The views that agree on a row's place in its roll, and that place."""
    tops = [view.box.y0 + view.risen_px for view in views]
    views = [view for view, top in zip(views, tops, strict=True) if abs(top - median_low(tops)) <= view.box.height / 2]
    best = fused(views)[0]
    return views, best.box.shifted(0, best.risen_px)


class Gatherer:
    """An `eager` one has a track read as soon as its words have settled, as well as when it ends."""

    def __init__(self, eager: bool) -> None:
        self._eager = eager
        self._lines: dict[int, Samples] = defaultdict(Samples)
        self._tracks: dict[int, Open] = defaultdict(Open)
        self._now_s = 0.0

    def take(self, events: Iterable[Event]) -> list[Job]:
        views: dict[tuple[float, int], list[Glimpse]] = defaultdict(list)
        ended = []
        for event in events:
            if isinstance(event, Glimpse):
                views[event.frame.time_s, event.track].append(event)
            elif isinstance(event, TrackUpdate):
                self.name(event.so_far.number, event.so_far.kind)
            elif isinstance(event, Sighting):
                ended.append(event)
        jobs = [job for key in sorted(views) for job in self._see(views[key])]
        jobs += [self.end(seen.number, seen.kind, seen.lines) for seen in ended]
        if views:
            self._now_s = max(views)[0]
            self._forget_strays()
        return jobs

    def name(self, number: int, kind: Kind) -> None:
        if (track := self._tracks[number]).kind != kind:
            track.kind, track.read = kind, {}  # its old kind may have been one that is not read

    def put_off(self, number: int) -> None:
        """Its job was passed over, so it is due again in a while."""
        if track := self._tracks.get(number):
            track.read, track.retry_s = {}, self._now_s + RETRY_S

    def end(self, number: int, kind: Kind, lines: Iterable[int]) -> Job:
        own = [line for line in lines if line in self._lines]
        track = self._tracks[number]
        if kind == "roll":
            own = sorted({*own, *self._lines_of(number)})
        shots = self._pieces(track.crawl.close()) if kind == "crawl" and track.crawl else self._shots(kind, own)
        for line in own:
            del self._lines[line]
        del self._tracks[number]
        for other in self._tracks.values():
            if other.read.keys() & own:  # these rows have parted from it
                other.read = {}
        return Job(number, kind, shots, True, self._now_s)

    def _see(self, glimpses: list[Glimpse]) -> list[Job]:
        """Those of one track in one frame."""
        number, frame = glimpses[0].track, glimpses[0].frame
        track, self._now_s = self._tracks[number], frame.time_s
        is_new = frame.time_s > track.travel.time_s  # a line that joins a track brings its earlier glimpses
        if is_new:
            track.travel.follow(glimpses)
        for glimpse in glimpses:
            self._lines[glimpse.line].add(glimpse, -track.travel.offset_at(frame.time_s).imag)
        shots = self._due(number, track, glimpses) if is_new else []
        return [Job(number, track.kind, shots, False, frame.time_s)] if shots and track.kind else []

    def _due(self, number: int, track: Open, glimpses: list[Glimpse]) -> list[Shot]:
        lines = self._lines_of(number)
        gone = [line for line in lines if self._now_s - self._lines[line].seen_s > GONE_S]
        shots = self._shots("roll", gone) if track.kind == "roll" else []
        for line in gone if track.kind in ("crawl", "roll") else gone[: max(0, len(lines) - MOST_LINES)]:
            del self._lines[line]
        if track.kind == "crawl":
            track.crawl = track.crawl or Crawl()
            return self._pieces(track.crawl.add(glimpses))
        if track.kind in (None, "roll") or not self._eager or self._now_s < track.retry_s:
            return shots
        now = {glimpse.line: 0 if track.kind == "clock" else glimpse.changed_s for glimpse in glimpses}
        if now.items() <= track.read.items() or self._now_s - max(now.values()) < SETTLED_S:
            return []
        track.read = {line: track.read[line] for line in lines if line in track.read} | now
        return self._shots(track.kind, list(now))

    def _lines_of(self, number: int) -> list[int]:
        return [line for line, samples in self._lines.items() if samples.track == number]

    def _shots(self, kind: Kind | None, lines: list[int]) -> list[Shot]:
        shots = []
        for line in lines:
            if views := (samples := self._lines[line]).views():
                views, place = in_roll(views) if kind == "roll" else (views, samples.box)
                shots.append(Shot(line, views, place, samples.glimpses))
        return shots

    @staticmethod
    def _pieces(pieces: list[Crop]) -> list[Shot]:
        return [Shot(0, [piece], piece.box) for piece in pieces]

    def _forget_strays(self) -> None:
        """A track that was too brief, or became part of another, has no end of its own. Nor has a scrap of one."""
        for line, samples in list(self._lines.items()):
            track = self._tracks.get(samples.track)
            if not (track and track.kind) and self._now_s - samples.seen_s > 2 * GONE_S:
                del self._lines[line]
        in_use = {samples.track for samples in self._lines.values()}
        for number in [number for number, track in self._tracks.items() if not track.kind and number not in in_use]:
            del self._tracks[number]
