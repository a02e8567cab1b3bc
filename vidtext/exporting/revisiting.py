"""Finds the lines of a stored result's tracks again, since it keeps only their boxes, and cuts their crops."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vidtext.core.detector import Detector
from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Event, Glimpse, TrackUpdate, seconds
from vidtext.core.records.frames import Frame, Pixels
from vidtext.core.records.kinds import Kind
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings
from vidtext.core.records.tracks import Track
from vidtext.core.records.words import Words
from vidtext.exporting.rereading import Rereading
from vidtext.reading.gathering import Gatherer, Job
from vidtext.reading.reader import Reader
from vidtext.reading.stage import Stage
from vidtext.reading.stitching import Stitching
from vidtext.scorers import open_scorer

AROUND_S = 0.5  # of a still track's best frame
WANTED_EVERY_S = 0.1
LAG_S = 2  # of the detector's glimpses behind its frames


def words_for(tracks: Sequence[Track], video: Rereading, reader: Reader, scorer: Scorer | None) -> dict[int, Words]:
    scorer = scorer or open_scorer(device="cpu")
    stage = Stage(reader, scorer, Settings())
    found = [words for job in jobs_for(tracks, video, scorer) for words in stage.submit([job])]
    return {words.track: words for words in [*found, *stage.finish()]}


def stitched_stills(tracks: Sequence[Track], video: Rereading, scorer: Scorer | None) -> Iterator[tuple[int, Pixels]]:
    """Of crawls and rolls, each with its track's `id`."""
    stitchings: dict[int, Stitching] = defaultdict(Stitching)
    for job in jobs_for(tracks, video, scorer or open_scorer(device="cpu")) if tracks else ():
        stitchings[job.track].add(job)
        if job.is_last and (pixels := stitchings.pop(job.track).picture()) is not None:
            yield job.track, pixels


def window_of(track: Track) -> tuple[float, float]:
    if track.kind in ("crawl", "roll") or (track.moving and not track.kind):
        return track.start, track.end
    return max(track.start, track.best_time - AROUND_S), min(track.end, track.best_time + AROUND_S)


def jobs_for(tracks: Sequence[Track], video: Rereading, scorer: Scorer) -> Iterator[Job]:
    """Each job bears a track's `id`."""
    tracks = sorted(tracks, key=window_of)
    if not tracks:
        return
    starts = [window_of(track)[0] for track in tracks]
    ends = np.maximum.accumulate([window_of(track)[1] for track in tracks])
    wanted_s = sorted({float(time_s) for t in tracks for time_s in np.arange(*window_of(t), WANTED_EVERY_S)})
    detector, visit = Detector(scorer, glimpses=True), Visit(tracks)
    for frame in video.frames(wanted_s):
        begun = bisect_right(starts, seconds(frame.time_s))
        if begun and seconds(frame.time_s) < ends[begun - 1]:
            yield from visit.see(frame, detector.push(frame))
        else:
            yield from visit.take(detector.flush())
            yield from visit.end_before(frame.time_s)
            if begun == len(tracks):
                break
    yield from visit.take(detector.flush())
    yield from visit.end_before(np.inf)


@dataclass
class Visited:
    track: Track
    kind: Kind
    lines: set[int] = field(default_factory=set)
    best: Frame | None = None


class Visit:
    """Gives each line that the detector finds to the stored track in whose box it is."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._coming, self._gatherer = deque(tracks), Gatherer(eager=False)
        self._open: dict[int, Visited] = {}
        self._kinds: dict[int, Kind] = {}  # of the detector's own tracks

    def see(self, frame: Frame, events: list[Event]) -> list[Job]:
        time_s = seconds(frame.time_s)
        while self._coming and window_of(self._coming[0])[0] <= time_s:
            track = self._coming.popleft()
            self._open[track.id] = Visited(track, track.kind or "caption")
        for visited in self._open.values():
            if time_s <= visited.track.best_time and not visited.lines:
                visited.best = frame
        return [*self.take(events), *self.end_before(time_s - LAG_S)]

    def take(self, events: list[Event]) -> list[Job]:
        self._kinds |= {event.so_far.number: event.so_far.kind for event in events if isinstance(event, TrackUpdate)}
        glimpses = []
        for glimpse in (event for event in events if isinstance(event, Glimpse)):
            if owner := self._owner_of(glimpse):
                if owner.track.moving and not owner.track.kind and owner.kind not in ("crawl", "roll"):
                    owner.kind = self._kinds.get(glimpse.track, owner.kind)
                line = glimpse.line << 32 | owner.track.id  # an earlier version may have made two tracks of one line
                owner.lines.add(line)
                self._gatherer.name(owner.track.id, owner.kind)
                glimpses.append(replace(glimpse, track=owner.track.id, line=line))
        return self._gatherer.take(glimpses)

    def end_before(self, time_s: float) -> list[Job]:
        jobs = []
        for visited in [visited for visited in self._open.values() if window_of(visited.track)[1] <= time_s + 1e-6]:
            track = self._open.pop(visited.track.id).track
            if visited.best and not visited.lines:  # the scan's model, or its threshold, saw what this one does not
                rows = [Glimpse(track.id, -n, visited.best, box, (0, 0), 0) for n, box in enumerate(rows_of(track), 1)]
                visited.lines = {row.line for row in rows}
                self._gatherer.take(rows)
            jobs.append(self._gatherer.end(track.id, visited.kind, sorted(visited.lines)))
        return jobs

    def _owner_of(self, glimpse: Glimpse) -> Visited | None:
        time_s, box = seconds(glimpse.frame.time_s), glimpse.box
        there = [v for v in self._open.values() if v.track.start <= time_s < v.track.end and v.track.box.area]
        over = [visited for visited in there if box.area and box.overlap(visited.track.box) > 0.5]
        return max(over, key=lambda visited: box.iou(visited.track.box), default=None)


def rows_of(track: Track) -> list[Box]:
    box = track.box_at(track.best_time)
    count = 1 if track.is_one_row or not track.line_height else round(box.height / track.line_height / 1.1)
    edges = np.linspace(box.y0, box.y1, count + 1).tolist()
    return [box._replace(y0=edges[n], y1=edges[n + 1]) for n in range(count)]
