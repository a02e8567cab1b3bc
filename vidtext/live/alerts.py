"""Raises and ends a stream's alerts.

An expectation and a prohibition ask the same question: is such text there? It is from the moment that it is seen,
until it has been away for long enough. Only time that was watched counts as away.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from vidtext.core.records.notices import AlertStatus, EventName, Notice, new_id, slugs
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.live.rules import Expect, Rule
from vidtext.live.screen import KIND_SETTLES_S, Screen, Shown

CLEARED_AFTER_S = 1
CHANGING_FOR_S = 0.5  # a still line can seem to change once, as something passes behind it
UNTOLD_S, UNREAD_S = 1, 10  # more patience, while text that is in the area may yet turn out to fit
RECENT_GAPS = 64

NewNotice = Callable[..., Notice]


class Watched:
    """A clock that stands still in the stream's gaps."""

    def __init__(self) -> None:
        self._gaps: deque[tuple[float, float]] = deque(maxlen=RECENT_GAPS)
        self._unseen_s = 0.0

    def skip(self, start_s: float, end_s: float) -> None:
        if self._gaps and start_s <= self._gaps[-1][1]:
            start_s, told_s = self._gaps.pop()
            end_s, self._unseen_s = max(end_s, told_s), self._unseen_s - (told_s - start_s)
        self._gaps.append((start_s, end_s))
        self._unseen_s += end_s - start_s

    def at(self, time_s: float) -> float:
        return time_s - self._unseen_s + sum(end - max(start, time_s) for start, end in self._gaps if end > time_s)

    def first_from(self, time_s: float) -> float:
        return next((end for start, end in self._gaps if start - TIME_SLACK_S <= time_s < end), time_s)


class Alert:
    """Its `status` is always true. A cool-down holds back only the event, which goes out later if it still holds."""

    def __init__(self, rule: Rule, slug: str, watched: Watched, notice: NewNotice) -> None:
        self._rule, self._watched, self._notice = rule, watched, notice
        self._expects = self._is_there = isinstance(rule, Expect)
        self._patience_s = rule.within if isinstance(rule, Expect) else CLEARED_AFTER_S
        self._must_change = isinstance(rule, Expect) and rule.changing
        self.status = AlertStatus(rule.name, slug, "expect" if self._expects else "forbid", tuple(rule.area))
        self._came_s = self._seen_s = self._gone_s = self._gone_at_s = -math.inf  # the last is by the watched clock
        self._untold: Notice | None = None
        self._told: Notice | None = None
        self._quiet_until_s, self._suppressed = -math.inf, 0

    def update(self, screen: Screen) -> list[Notice]:
        if self._seen_s == -math.inf:
            self._see_until(screen.resumed_s)
        self._gone_s, notices = self._watched.first_from(self._gone_s), []
        nearby = [track for track in screen.tracks if self._rule.covers(track.boxes)]
        fitting = [track for track in nearby if self._fits(track, screen.now_s)]
        for track in sorted(fitting, key=self._span_of):
            notices += self._see(track, screen)
        notices += self._go_by(screen.now_s, screen, self._doubt_s(screen, nearby))
        return notices + self.tell(screen.now_s)

    def tell(self, now_s: float, at_once: bool = False) -> list[Notice]:
        if not self._untold or (now_s < self._quiet_until_s and not at_once):
            return []
        self._told, self._untold = replace(self._untold, suppressed=self._suppressed or None), None
        self._quiet_until_s, self._suppressed = now_s + self._rule.cooldown, 0
        return [self._told]

    def _see(self, track: Shown, screen: Screen) -> list[Notice]:
        since_s, until_s = self._span_of(track)
        if until_s <= self._seen_s:
            return []
        notices = self._go_by(since_s, screen)
        if not self._must_change or self._is_away_at(since_s):
            self._came_s = max(since_s, self._seen_s)
        self._see_until(until_s)
        if self._is_there or (self._must_change and until_s - self._came_s < CHANGING_FOR_S):
            return notices
        return notices + self._come(self._came_s, track, screen)

    def _is_away_at(self, time_s: float, doubt_s: float = 0) -> bool:
        return self._watched.at(time_s) - self._gone_at_s >= self._patience_s + doubt_s - TIME_SLACK_S

    def _fits(self, track: Shown, now_s: float) -> bool:
        rule = self._rule
        settled = {track.kind} if track.settles_s <= now_s else set()
        kinds = track.kinds if self._must_change else settled  # a clock or a crawl that stops is soon renamed
        return (rule.takes_any_kind or any(kind in rule.kind for kind in kinds)) and rule.finds(track.text or "")

    def _span_of(self, track: Shown) -> tuple[float, float]:
        if self._must_change:  # the ticks that led to its being named a clock count too
            return track.first_change_s if track.first_change_s > self._seen_s else track.changed_s, track.changed_s
        since_s = max(track.since_s, track.worded_s) if self._rule.pattern else track.since_s
        return min(since_s, track.until_s), track.until_s

    def _doubt_s(self, screen: Screen, nearby: list[Shown]) -> float:
        if self._rule.pattern and any(track.text is None for track in nearby):
            return UNREAD_S
        naming_s = 0 if self._rule.takes_any_kind else KIND_SETTLES_S
        return UNTOLD_S + naming_s if self._is_occupied(screen) else 0

    def _is_occupied(self, screen: Screen) -> bool:
        return bool(screen.reading and self._rule.covers(screen.reading.boxes))

    def _see_until(self, time_s: float) -> None:
        self._seen_s, self._gone_s, self._gone_at_s = time_s, self._watched.first_from(time_s), self._watched.at(time_s)

    def _come(self, time_s: float, track: Shown, screen: Screen) -> list[Notice]:
        self._is_there = True
        about = {"track": track.number, "kind": track.kind, "boxes": track.boxes, "text": track.text or None}
        if self._expects:
            return self._end("restored", time_s, **about)
        return self._raise("forbidden", time_s, screen, **about)

    def _go_by(self, time_s: float, screen: Screen, doubt_s: float = 0) -> list[Notice]:
        if not (self._is_there and self._is_away_at(time_s, doubt_s)):
            return []
        self._is_there = False
        if not self._expects:
            return self._end("cleared", self._seen_s)
        is_frozen = self._must_change and self._is_occupied(screen)
        return self._raise("missing", self._gone_s, screen, reason="frozen" if is_frozen else "absent")

    def _raise(self, event: EventName, time_s: float, screen: Screen, **fields: Any) -> list[Notice]:
        self._untold = self._notice(event, time_s, id=new_id(), alert=self._rule.name, **fields)
        self.status.raised += 1
        self.status.cause = self._untold
        return self.tell(screen.now_s)

    def _end(self, event: EventName, time_s: float, **fields: Any) -> list[Notice]:
        told, self._told, self._untold, self.status.cause = self._told, None, None, None
        if not told:
            self._suppressed += 1
            return []
        return [self._notice(event, max(time_s, told.time), id=told.id, start=told.time, alert=told.alert, **fields)]


def alerts_for(rules: Sequence[Rule], watched: Watched, notice: NewNotice) -> list[Alert]:
    names = slugs(rule.name for rule in rules)
    return [Alert(rule, slug, watched, notice) for rule, slug in zip(rules, names, strict=True)]
