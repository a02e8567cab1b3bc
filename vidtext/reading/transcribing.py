"""Turns jobs into each track's words. It runs on the reader's thread, in order, so its answers never vary."""

from collections import deque
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from vidtext.core.records.boxes import Box
from vidtext.core.records.kinds import Kind
from vidtext.core.records.words import Words
from vidtext.reading.columns import as_columns
from vidtext.reading.gathering import Job, Shot
from vidtext.reading.layout import Placed, arranged, commonest, is_level, items_of, joined
from vidtext.reading.lines import LineReader, Seen
from vidtext.reading.scripts import Script

FINAL_FROM = 0.97  # a line that was read with this confidence is not read again
DECIDED_FROM = 0.999  # the probe's chance of a script, beyond which other lines cannot overturn it
MOST_DOUBTFUL = 64
EVERYWHERE = Box(-1e6, -1e6, 1e6, 1e6)


@dataclass
class Page:
    """What has been read of one track. `read_at` is the time of each line's first crop, which tells one wording."""

    track: int
    kind: Kind
    time_s: float = 0
    lines: dict[int, Placed] = field(default_factory=dict)
    read_at: dict[int, float] = field(default_factory=dict)
    count: int = 0

    def words(self) -> Words:
        lines = [placed.line for placed in self.lines.values()]
        if self.kind == "crawl":
            rows = items_of("".join(map(joined, [None, *lines], lines, strict=False)))
        else:
            rows = arranged(list(self.lines.values()))
        read, usual = [line for line in lines if line.text], commonest(lines)
        confidence = fmean([line.confidence for line in read], [len(line.text) for line in read]) if read else 0
        unread = tuple(dict.fromkeys(line.script.name for line in lines if line.script and not line.text))
        script = usual.script.name if usual.script else None
        return Words(self.track, self.time_s, "\n".join(rows), round(confidence, 3), script, usual.is_italic, unread)


class Doubt(NamedTuple):
    page: Page
    key: int
    seen: Seen
    script: Script


class Transcriber:
    """It keeps the latest `most_lines` of a crawl or a roll."""

    def __init__(self, lines: LineReader, most_lines: int) -> None:
        self._lines, self._most_lines = lines, most_lines
        self._pages: dict[int, Page] = {}
        self._doubts: deque[Doubt] = deque(maxlen=MOST_DOUBTFUL)

    def take(self, job: Job) -> Page:
        page = self._pages.get(job.track) or Page(job.track, job.kind)
        if (page.kind != job.kind and {page.kind, job.kind} & {"crawl", "roll"}) and job.shots:
            page = Page(job.track, job.kind)
        self._pages[job.track], page.time_s = page, job.time_s
        if job.kind not in ("crawl", "roll") and job.shots:
            page.lines = {shot.line: page.lines[shot.line] for shot in job.shots if shot.line in page.lines}
            page.read_at = {line: page.read_at[line] for line in page.lines}
        others = [] if job.kind == "crawl" else [shot for shot in job.shots if not is_scrap(shot, job.shots)]
        due = job.shots if job.kind == "crawl" else [shot for shot in others if not is_known(shot, page)]
        looks = [self._lines.look(shot.views, limits_of(shot, others)) for shot in due]
        for seen in looks if job.kind != "scene" else ():
            self._lines.weigh(seen)
        for shot, seen in zip(due, looks, strict=True):
            self._put(page, shot, seen)
        if due and job.kind not in ("crawl", "roll"):
            self._read_upright(page, others)
        if job.is_last:
            self.forget(job.track)
        return page

    def forget(self, track: int) -> None:
        self._pages.pop(track, None)

    def revise(self) -> list[Page]:
        """Reads again the lines whose script has been overturned by later ones."""
        revised = {}
        while self._doubts:
            page, key, seen, script = self._doubts.popleft()
            if key in page.lines and self._lines.script_of(seen)[0] != script:
                page.lines[key] = page.lines[key]._replace(line=self._lines.read(seen, page.kind))
                revised[page.track] = page
        return list(revised.values())

    def _read_upright(self, page: Page, shots: list[Shot]) -> None:
        if columns := as_columns(shots, [page.lines[shot.line].line for shot in shots]):
            page.lines.clear()
            for column in columns:
                self._put(page, column, self._lines.look(column.views, EVERYWHERE))

    def _put(self, page: Page, shot: Shot, seen: Seen) -> None:
        page.count += 1
        key = page.count if page.kind in ("crawl", "roll") else shot.line
        page.lines[key], page.read_at[key] = (
            Placed(shot.place, self._lines.read(seen, page.kind), shot.glimpses),
            shot.views[0].time_s,
        )
        if len(page.lines) > self._most_lines:
            oldest = next(iter(page.lines))
            del page.lines[oldest], page.read_at[oldest]
        if seen.chances.max() < DECIDED_FROM and page.kind != "scene" and len(self._doubts) < MOST_DOUBTFUL:
            self._doubts.append(Doubt(page, key, seen, self._lines.script_of(seen)[0]))


def is_known(shot: Shot, page: Page) -> bool:
    was = page.lines.get(shot.line) if page.kind != "roll" else None
    if not was or page.read_at[shot.line] != shot.views[0].time_s:
        return False
    return was.line.confidence >= FINAL_FROM and was.box.iou(shot.place) > 0.8


def is_scrap(shot: Shot, shots: list[Shot]) -> bool:
    """A dash or a dot with a box of its own, which is read as the end of the line beside it."""
    box = shot.place
    return any(
        max(box.height, box.width / 1.5) < 0.7 * line.height < line.width
        and is_level(box, line)
        and box.overlap(line.grown(line.height, 0))
        for line in (other.place for other in shots)
    )


def limits_of(shot: Shot, shots: list[Shot]) -> Box:
    """Half way to the lines on either side of it."""
    limits, box = EVERYWHERE, shot.place
    for other in (other.place for other in shots if other is not shot and is_level(other.place, box)):
        if other.x0 > box.x0 and other.x1 > box.x1 and other.overlap(box) < 0.6:
            limits = limits._replace(x1=min(limits.x1, (box.x1 + other.x0) / 2))
        elif other.x0 < box.x0 and other.x1 < box.x1 and other.overlap(box) < 0.6:
            limits = limits._replace(x0=max(limits.x0, (box.x0 + other.x1) / 2))
    return limits
