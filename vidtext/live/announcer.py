"""Turns one detector's events into notices, for `watch` and the GStreamer element alike.

Its segments are the detector's. But a logo or a clock keeps one open for ever, so once only persistent text is left
in it, each run of other tracks gets a `text_start` and a `text_end` of its own inside. Where the settings leave some
text out, the runs of the tracks that count are the only segments.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from vidtext.core.detector import Detector
from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Event, Reading, Segment, Sighting, TextStart, TrackUpdate, seconds, text_blocks
from vidtext.core.records.frames import Frame
from vidtext.core.records.kinds import KINDS
from vidtext.core.records.notices import EventName, Notice, new_id, wall_time
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import TIME_SLACK_S, Settings
from vidtext.core.records.words import Words
from vidtext.core.selection import merged, segment_of
from vidtext.live.rules import Expect, Rule
from vidtext.live.screen import MOST_AWAITED
from vidtext.reading.reader import Reader

if TYPE_CHECKING:
    from vidtext.reading.stage import Stage

ORDER = "track_end", "text_end", "text_start", "track_start", "track_kind", "track_persistent"  # at one moment
MOST_BOXES = 32  # of a segment, which can last for months
WORD_FIELDS = "text", "confidence", "script"

Fields = dict[str, Any]


@dataclass
class Opened:
    """A segment that has been announced. `members` are its tracks that are still open."""

    id: str = field(default_factory=new_id)
    boxes: dict[int, Box] = field(default_factory=dict)
    members: set[int] = field(default_factory=set)
    so_far: Segment | None = None

    def add(self, seen: Sighting) -> None:
        self.so_far = merged([self.so_far or segment_of(seen), segment_of(seen)])
        self.boxes[seen.number] = seen.box.rounded(4)
        if len(self.boxes) > MOST_BOXES:
            del self.boxes[next(iter(self.boxes))]


class Announcer:
    """`events`, `readings` and `words` are those that the latest call brought. `ids` names the open tracks."""

    def __init__(self, stream: str, detector: Detector, stage: Stage | None = None) -> None:
        self._stage = stage
        self._said: dict[int, Notice] = {}  # the latest of each track that is open, or is still being read
        self.stream, self.detector, self._settings = stream, detector, detector.settings
        self.events: list[Event] = []
        self.readings: list[Reading] = []
        self.words: list[Words] = []
        self.ids: dict[int, str] = {}
        self._tracks: dict[int, Sighting] = {}
        self._segment: Opened | None = None
        self._run: Opened | None = None
        self._masked = False
        self._epoch_s = self._now_s = 0.0
        self._how: Fields = {}  # the stream is ending

    @property
    def has_text(self) -> bool:
        return bool(self._segment or self._run)

    def push(self, frame: Frame, arrived_epoch_s: float) -> list[Notice]:
        self._epoch_s, self._how = arrived_epoch_s - frame.time_s, {}
        return self._with_words(self._announce(self.detector.push(frame)))

    def flush(self, interruption: str | None = None) -> list[Notice]:
        """Ends all that is open. `interruption` is the reason, unless the stream has come to its natural end."""
        self._how = {"interrupted": bool(interruption), "reason": interruption}
        return self._with_words(self._announce(self.detector.flush()))

    def wait(self, timeout_s: float | None) -> list[Notice]:
        """For the words that are being read."""
        self.events, self.readings = [], []
        return self._tell(self._stage.wait(timeout_s)) if self._stage else []

    def finish(self) -> list[Notice]:
        """Waits for the last words, and for any that later lines have put in doubt."""
        self.events, self.readings = [], []
        return self._tell(self._stage.finish()) if self._stage else []

    def notice(self, event: EventName, time_s: float, **fields: Any) -> Notice:
        return Notice(event, self.stream, seconds(time_s), wall_time(self._epoch_s + time_s), **fields)

    def _with_words(self, notices: list[Notice]) -> list[Notice]:
        if not self._stage:
            return notices
        self._said |= {n.track: n for n in notices if n.event == "track_start" and n.track}
        for number in [number for number in self._said if number not in self.ids][:-MOST_AWAITED]:
            del self._said[number]
        return notices + self._tell(self._stage.take(self.events))

    def _tell(self, found: list[Words]) -> list[Notice]:
        self.words, notices = found, []
        for words in found:
            if (said := self._said.get(words.track)) and words.script and words.text != said.text:
                seen, read = self._tracks.get(words.track), {n: getattr(words, n) for n in WORD_FIELDS}
                where = {"kind": seen.kind, "boxes": (seen.box.rounded(4),)} if seen else {}
                fields = {"id": said.id, "track": said.track, "kind": said.kind, "boxes": said.boxes} | where | read
                start_s = said.time if said.start is None else said.start
                self._said[words.track] = self.notice("track_text", words.time_s, start=start_s, **fields)
                notices.append(self._said[words.track])
        return notices

    def _announce(self, events: list[Event]) -> list[Notice]:
        self.events, self.readings = events, [event for event in events if isinstance(event, Reading)]
        self._now_s = self.readings[-1].span.end_s if self.readings else self._now_s
        notices = []
        for event in events:
            if isinstance(event, TrackUpdate):
                notices += self._update_track(event.so_far)
            elif isinstance(event, Sighting):
                notices += self._end_track(event)
        for event in () if self._settings.leaves_text_out else events:
            if isinstance(event, Reading):
                reading = event
            elif isinstance(event, TextStart):
                notices.append(self._start_segment(event, reading))
            elif isinstance(event, Segment):
                notices += self._end_segment(event)
        # Text that goes on from a run is known only once it has lasted.
        notices += self._end_run_before(float("inf") if self._how else self._now_s - 2 * self._settings.shortest_s)
        self._masked |= bool(self._segment and self._tracks) and all(t.persistent for t in self._tracks.values())
        notices = [n for n in notices if n.event != "track_kind" or n.track in self.ids]  # its end says the same
        return sorted(notices, key=lambda notice: (notice.time, ORDER.index(notice.event)))

    def _update_track(self, seen: Sighting) -> list[Notice]:
        was, self._tracks[seen.number] = self._tracks.get(seen.number), seen
        if self._segment:
            self._segment.add(seen)
        notices = self._join_run(seen, is_new=not was)
        if seen.number not in self.ids:
            if self._settings.counts(seen.kind, persistent=False):
                self.ids[seen.number] = new_id()
                notices.append(self._starting("track_start", self.ids[seen.number], seen, **nature_of(seen)))
        elif was:
            changes: dict[EventName, bool] = {
                "track_kind": seen.kind != was.kind,
                "track_persistent": seen.persistent and not was.persistent,
            }
            notices += [self._about(name, seen, interrupted=None) for name, changed in changes.items() if changed]
        return notices

    def _end_track(self, seen: Sighting) -> list[Notice]:
        del self._tracks[seen.number]
        for opened in self._segment, self._run:
            if opened and seen.number in opened.boxes and (opened is self._segment or seen.number in opened.members):
                opened.add(seen)
                opened.members.discard(seen.number)
        notices = [self._about("track_end", seen)] if seen.number in self.ids else []
        self.ids.pop(seen.number, None)
        return notices

    def _join_run(self, seen: Sighting, is_new: bool) -> list[Notice]:
        settings = self._settings
        if not (settings.counts(seen.kind, seen.persistent) if settings.leaves_text_out else not seen.persistent):
            if self._run and seen.number in self._run.members:
                self._run.add(seen)
                self._run.members.remove(seen.number)
            return []
        if not (settings.leaves_text_out or (self._masked and is_new)):
            return []
        notices = self._end_run_before(seen.start)
        if not self._run:
            self._run = Opened()
            notices.append(self._starting("text_start", self._run.id, seen))
        self._run.add(seen)
        self._run.members.add(seen.number)
        return notices

    def _end_run_before(self, time_s: float) -> list[Notice]:
        run, gap_s = self._run, max(self._settings.max_gap - TIME_SLACK_S, 1e-6)
        if not (run and run.so_far) or run.members or time_s - run.so_far.end < gap_s:
            return []
        self._run = None
        return [self._closing(run, run.so_far)]

    def _start_segment(self, start: TextStart, reading: Reading) -> Notice:
        self._segment = Opened()
        for seen in self._tracks.values():
            self._segment.add(seen)
        found = {"score": start.score, "blocks": text_blocks(reading.text_scores), "boxes": reading.boxes}
        return self.notice("text_start", start.start, id=self._segment.id, frame=start.first_frame, **found)

    def _end_segment(self, segment: Segment) -> list[Notice]:
        opened, self._segment, self._masked = self._segment, None, False
        return [self._closing(opened, segment)] if opened else []

    def _closing(self, opened: Opened, segment: Segment) -> Notice:
        boxes, text = tuple(opened.boxes.values()), self._text_of(opened.boxes)
        return self._ending("text_end", opened.id, segment, boxes, text=text)

    def _text_of(self, numbers: Iterable[int]) -> str | None:
        return "\n".join(said.text for number in numbers if (said := self._said.get(number)) and said.text) or None

    def _about(self, event: EventName, seen: Sighting, **fields: Any) -> Notice:
        fields |= nature_of(seen) | {"text": self._text_of([seen.number])}
        return self._ending(event, self.ids[seen.number], seen, (seen.box.rounded(4),), **fields)

    def _starting(self, event: EventName, id: str, seen: Sighting, **fields: Any) -> Notice:
        found = {"score": seen.score, "blocks": seen.blocks, "boxes": (seen.box.rounded(4),)}
        return self.notice(event, seen.start, id=id, frame=seen.first_frame, **found, **fields)

    def _ending(
        self, event: EventName, id: str, seen: Sighting | Segment, boxes: tuple[Box, ...], **fields: Any
    ) -> Notice:
        how = self._how if event.endswith("_end") and seen.end >= self._now_s - TIME_SLACK_S else {}
        found = {"score": seen.score, "blocks": seen.blocks, "boxes": boxes, "interrupted": False} | how | fields
        return self.notice(event, seen.end, id=id, frame=seen.last_frame, start=seen.start, **found)


def announcer_for(
    stream: str, scorer: Scorer, settings: Settings | None, reader: Reader | None, rules: Sequence[Rule] = ()
) -> Announcer:
    """A pattern needs the words of its kinds, even of those that give no events."""
    asks_for_change = any(isinstance(rule, Expect) and rule.changing for rule in rules)
    detector = Detector(scorer, settings, live=True, glimpses=bool(reader) or asks_for_change)
    sought = [kind for rule in rules if rule.pattern for kind in rule.kind]
    read = Settings(kind=[kind for kind in KINDS if kind in sought or detector.settings.counts(kind, False)])
    return Announcer(stream, detector, reader.stage(scorer, read, live=True) if reader else None)


def nature_of(seen: Sighting) -> Fields:
    return {"track": seen.number, "kind": seen.kind, "persistent": seen.persistent, "moving": seen.moving}
