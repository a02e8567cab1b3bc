"""What is on one stream's screen, of whatever kind, as far as the detector and the reader have got."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Event, Glimpse, Reading, Sighting, TrackUpdate
from vidtext.core.records.kinds import Kind
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.words import Words

KIND_SETTLES_S = 1.5  # a young caption may pass for a subtitle. Ticking and motion leave no such doubt
FOUND_AGAIN_S = 1  # after a break, the lines that were there all along seem new
MOVED_FROM = 0.01  # of the picture
MOST_AWAITED = 256  # tracks that have ended, and whose words may yet come
FLOW_LETTERS = 200  # of a crawl or a roll: the earlier ones have left the picture


@dataclass
class Shown:
    """A track. It was last in view from `since_s` to `until_s`, in `boxes`. Its `text` is None until it is read."""

    number: int
    start_s: float
    since_s: float
    until_s: float
    boxes: tuple[Box, ...]
    kind: Kind
    settles_s: float
    kinds: set[Kind] = field(default_factory=set)  # all that it has settled on
    text: str | None = None
    worded_s: float = -math.inf  # when it got other words than its first
    first_change_s: float = math.inf
    changed_s: float = -math.inf  # when it last came, ticked, grew or moved
    travels: dict[int, tuple[float, float]] = field(default_factory=dict)  # of its lines, when they last moved


class Screen:
    """`tracks` are those that are open, and those that the latest call ended or read. `reading` is the latest."""

    def __init__(self) -> None:
        self.tracks: list[Shown] = []
        self.reading: Reading | None = None
        self.now_s = self.resumed_s = -math.inf
        self._open: dict[int, Shown] = {}
        self._ended: dict[int, Shown] = {}

    @property
    def in_view(self) -> list[Shown]:
        return [track for track in self._open.values() if track.until_s >= self.now_s - TIME_SLACK_S]

    def take(self, events: list[Event], found: Iterable[Words]) -> None:
        for event in events:
            if isinstance(event, TrackUpdate):
                self._name(event.so_far)
        for event in events:
            if isinstance(event, Reading):
                self._see(event)
        self._follow([event for event in events if isinstance(event, Glimpse)])
        touched = [self._end(event) for event in events if isinstance(event, Sighting)]
        for words in found:
            if track := self._open.get(words.track) or self._ended.get(words.track):
                text = words.text[-FLOW_LETTERS:] if track.kind in ("crawl", "roll") else words.text
                track.worded_s = track.worded_s if track.text in (None, text) else words.time_s
                track.text = text
                touched.append(track)
        self.tracks = list((self._open | {track.number: track for track in touched}).values())
        for track in self.tracks:
            track.kinds |= {track.kind} if track.settles_s <= self.now_s else set()

    def _name(self, seen: Sighting) -> None:
        settles_s = seen.end + (0 if seen.kind in ("clock", "crawl", "roll") else KIND_SETTLES_S)
        new = Shown(seen.number, seen.start, seen.start, seen.end, (seen.box.rounded(4),), seen.kind, settles_s)
        if (track := self._open.setdefault(seen.number, new)).kind != seen.kind:
            track.kind, track.settles_s = seen.kind, settles_s

    def _see(self, reading: Reading) -> None:
        span, boxes = reading.span, defaultdict(list)
        self.reading, self.now_s = reading, span.end_s
        for region in reading.regions:
            boxes[region.track].append(region.box)
        for number, track in self._open.items():
            if number in boxes:
                track.since_s = span.start_s if span.start_s > track.until_s + TIME_SLACK_S else track.since_s
                track.until_s, track.boxes = max(track.until_s, span.end_s), tuple(boxes[number])

    def _follow(self, glimpses: list[Glimpse]) -> None:
        travels: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
        for glimpse in glimpses:
            if track := self._open.get(glimpse.track):
                was = track.travels.get(glimpse.line, glimpse.travel)
                has_moved = math.dist(was, glimpse.travel) >= MOVED_FROM
                travels[track.number][glimpse.line] = glimpse.travel if has_moved else was
                changed_s = glimpse.frame.time_s if has_moved else glimpse.changed_s
                if has_moved or changed_s > self.resumed_s + FOUND_AGAIN_S:
                    track.first_change_s = min(track.first_change_s, changed_s)
                    track.changed_s = max(track.changed_s, changed_s)
        for number, lines in travels.items():
            self._open[number].travels = lines

    def _end(self, seen: Sighting) -> Shown:
        track = self._ended[seen.number] = self._open.pop(seen.number)
        track.until_s, track.kind, track.settles_s = seen.end, seen.kind, -math.inf
        if len(self._ended) > MOST_AWAITED:
            del self._ended[next(iter(self._ended))]
        return track
