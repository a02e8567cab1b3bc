"""Makes tracks of confirmed lines."""

import math
from collections import deque
from itertools import count

from vidtext.core.records.events import Sighting, TrackUpdate
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.belonging import belongs, is_scrap
from vidtext.core.tracking.group import Group
from vidtext.core.tracking.line import Followed

REMEMBERED_TRACKS, REMEMBERED_S = 16, 60
RENAME_AFTER = 0.4  # of a track's age, and at least every few seconds
LONGEST_RENAME_S = 3


class Grouper:
    def __init__(self, shortest_s: float) -> None:
        self.groups: list[Group] = []
        self._shortest_s, self._numbers = shortest_s, count(1)
        self._earlier: deque[Sighting] = deque(maxlen=REMEMBERED_TRACKS)
        self._since_s: float | None = None
        self._now_s = 0.0

    @property
    def memory(self) -> object:
        """Besides its groups."""
        return self._since_s, [(seen.start, seen.end, seen.kind, seen.box, seen.line_height) for seen in self._earlier]

    def update(self, lines: list[Followed], now_s: float, is_over: bool = False) -> list[TrackUpdate | Sighting]:
        self._since_s, self._now_s = now_s if self._since_s is None else self._since_s, now_s
        while self._earlier and self._earlier[0].end < now_s - REMEMBERED_S:
            self._earlier.popleft()
        for line in lines:
            if line.track is None and line.is_confirmed and is_ready(line, now_s):
                self._place(line)
        for group in list(self.groups):
            self._part(group)
        events = [event for group in list(self.groups) for event in self._news_of(group, is_over)]
        self._since_s = None if is_over else self._since_s
        return events

    def _place(self, line: Followed) -> None:
        alone = self._group_of([line], 0)
        fitting = [group for group in self.groups if belongs(alone, group)]
        if not fitting:
            alone.number = line.track = next(self._numbers)
            self.groups.append(alone)
            return
        first, *others = fitting
        first.lines.append(line)
        for other in others:  # it is the row between two others
            if not other.told:
                first.lines += other.lines
                self._name(first)
                self.groups.remove(other)
        line.kind, line.track, first.named_s = first.kind, first.number, first.named_s if first.flows else -math.inf

    def _group_of(self, lines: list[Followed], number: int) -> Group:
        self._name(group := Group(number, lines))
        return group

    def _name(self, group: Group) -> None:
        group.name(self._earlier, self._now_s - (self._since_s or 0))
        group.named_s = self._now_s

    def _part(self, group: Group) -> None:
        """Rows that went while others stayed were a text of their own, unless they were only scraps."""
        if group.flows or group.kind == "scene":
            group.forget_old_lines()
            return
        gone = [
            line for line in group.lines if line.has_ended and line.finish.time_s < group.finish.time_s - p.PARTED_S
        ]
        if gone:
            group.lines = [line for line in group.lines if line not in gone]
            other = self._group_of(gone, next(self._numbers))
            if not (is_scrap(other, group) or other.duration_s < p.PARTED_S or (other.persistent and group.persistent)):
                self.groups.append(other)
            self._name(group)

    def _news_of(self, group: Group, is_over: bool) -> list[TrackUpdate | Sighting]:
        waits = group.flows and not is_over and self._now_s - group.finish.time_s < p.FLOW_GAP_S
        has_ended = not waits and all(line.has_ended for line in group.lines)
        is_due = self._now_s - group.named_s >= min(RENAME_AFTER * group.duration_s, LONGEST_RENAME_S)
        if has_ended or (is_due and not all(line.is_hidden for line in group.lines)):
            self._name(group)
        fills_input = is_over and group.begin.time_s == self._since_s and group.finish.time_s > self._now_s
        lasts = bool(group.told) or fills_input or group.duration_s >= self._shortest_s - TIME_SLACK_S
        is_news = lasts and group.told != (group.kind, group.persistent)
        if has_ended:
            self.groups.remove(group)
        if not (is_news or (lasts and has_ended)):
            return []
        seen = group.sighting()
        events: list[TrackUpdate | Sighting] = [TrackUpdate(seen, not group.told)] if is_news else []
        group.told = group.kind, group.persistent
        if has_ended:
            self._earlier.append(seen)
            events.append(seen)
        return events


def is_ready(line: Followed, now_s: float) -> bool:
    return line.has_ended or not line.is_in_motion or now_s - line.begin.time_s >= p.MOTION_KNOWN_S
