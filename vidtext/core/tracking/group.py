"""The lines that are one track."""

from collections.abc import Iterable

import numpy as np

from vidtext.core.records.boxes import enclosing
from vidtext.core.records.events import Sighting, seconds
from vidtext.core.records.kinds import Kind
from vidtext.core.records.looks import Edge
from vidtext.core.records.paths import swept, united
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.kinds import kind_of
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.traits import Traits, main_line, traits_of


class Group:
    def __init__(self, number: int, lines: list[Followed]) -> None:
        self.number, self.lines = number, lines
        self.kind: Kind = "caption"
        self.persistent = self.moving = False
        self.told: tuple[Kind, bool] | None = None  # what was last said of it
        self.named_s = -np.inf
        self._traits: Traits = {}
        self._folded: Sighting | None = None

    @property
    def begin(self) -> Edge:
        folded = [Edge(self._folded.first_frame, self._folded.start)] if self._folded else []
        return min([*folded, *(line.begin for line in self.lines)])

    @property
    def finish(self) -> Edge:
        return max(line.finish for line in self.lines)

    @property
    def duration_s(self) -> float:
        return self.finish.time_s - self.begin.time_s

    @property
    def area(self) -> float:
        return sum(line.box.area for line in self.lines)

    @property
    def flows(self) -> bool:
        return self.kind in ("crawl", "roll")

    def name(self, earlier: Iterable[Sighting], watched_s: float) -> None:
        self._traits = traits_of(self.lines, earlier)
        kind = kind_of(self.lines, self._traits)
        if not (self.kind == "roll" and kind != "scene" and len(self.lines) >= p.PAGE_ROWS):
            self.kind, self.moving = kind, main_line(self.lines).is_moving
        stays = self.duration_s >= min(
            p.ALWAYS_PERSISTENT_FROM_S, max(p.PERSISTENT_FROM_S, p.PERSISTENT_SHARE * watched_s)
        )
        self.persistent = self.kind in ("logo", "clock") or (self.kind == "scene" and stays and not self.moving)
        for line in self.lines:
            line.kind, line.track = self.kind, self.number

    def forget_old_lines(self) -> None:
        """A crawl can run for days."""
        ended = [line for line in self.lines if line.has_ended]
        if len(ended) > p.MOST_ENDED_LINES:
            old = sorted(ended, key=lambda line: line.finish)[: p.MOST_ENDED_LINES // 2]
            self._folded = self._sighting_of(old)
            self.lines = [line for line in self.lines if line not in old]

    def sighting(self) -> Sighting:
        return self._sighting_of(self.lines)

    def _sighting_of(self, lines: list[Followed]) -> Sighting:
        folded, begin, finish = [self._folded] if self._folded else [], self.begin, max(line.finish for line in lines)
        best = max(lines, key=lambda line: line.sharpness)
        path = united([*(line.path for line in lines), *(seen.path for seen in folded)])
        at_rest = enclosing(line.place for line in lines)
        return Sighting(
            number=self.number,
            start=seconds(begin.time_s),
            end=seconds(finish.time_s),
            first_frame=begin.frame,
            last_frame=finish.frame - 1,
            block_scores=np.max([*(line.peaks for line in lines), *(seen.block_scores for seen in folded)], axis=0),
            box=swept(path) if self.moving else at_rest,
            path=path,
            line_height=best.across_px / best.latest.look.bounds.height,
            best_time=seconds(best.best.look.at.time_s),
            kind=self.kind,
            persistent=self.persistent,
            moving=self.moving,
            lines=tuple(line.number for line in lines),
            traits=self._traits,
        )
