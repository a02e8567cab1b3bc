"""Turns one detector's events into notices, for `watch` and the GStreamer element alike.

Its segments are those of a scan. But a logo or a clock keeps a segment open for ever, so once only persistent text is
left in one, any other text that comes gets a `text_start` and a `text_end` of its own inside it.
"""

from dataclasses import dataclass, field
from typing import Any

from vidtext.core.detector import Detector
from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Event, Reading, Segment, Sighting, TextStart, seconds, text_blocks
from vidtext.core.records.frames import Frame
from vidtext.core.records.notices import Kind, Notice, new_id, wall_time
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.tracking.live_tracks import LiveTrack, LiveTracks
from vidtext.core.tracking.tracks import merged

ORDER = "track_persistent", "track_end", "text_end", "text_start", "track_start"  # at one moment
MOST_BOXES = 32  # of a segment, which can last for months


@dataclass
class Opened:
    id: str = field(default_factory=new_id)
    boxes: dict[str, Box] = field(default_factory=dict)  # by track
    seen: Sighting | None = None  # all of its tracks so far

    def add(self, track: LiveTrack) -> None:
        self.seen = merged([self.seen or track.whole, track.whole])
        self.boxes[track.id] = track.whole.box.rounded(4)
        if len(self.boxes) > MOST_BOXES:
            del self.boxes[next(iter(self.boxes))]


class Announcer:
    """`readings` are those that the latest call brought."""

    def __init__(self, stream: str, detector: Detector) -> None:
        self.stream, self.detector = stream, detector
        self.readings: list[Reading] = []
        self._tracks = LiveTracks(detector.settings.shortest_s)
        self._segment: Opened | None = None
        self._inner: Opened | None = None
        self._masked = False
        self._watched_s = self._epoch_s = 0.0

    @property
    def has_text(self) -> bool:
        return bool(self._segment or self._inner)

    def push(self, frame: Frame, arrived_epoch_s: float) -> list[Notice]:
        self._epoch_s = arrived_epoch_s - frame.time_s
        return self._announce(self.detector.push(frame), {"interrupted": False})

    def flush(self, interruption: str | None = None) -> list[Notice]:
        """Ends all that is open. `interruption` is the reason, unless the stream has come to its natural end."""
        how = {"interrupted": bool(interruption), "reason": interruption}
        notices = self._announce(self.detector.flush(), how)
        return notices + [self._about_track(*change, how) for change in self._tracks.end(self._tracks.open)]

    def notice(self, event: Kind, time_s: float, **fields: Any) -> Notice:
        return Notice(event, self.stream, seconds(time_s), wall_time(self._epoch_s + time_s), **fields)

    def _announce(self, events: list[Event], how: dict[str, Any]) -> list[Notice]:
        self.readings = [event for event in events if isinstance(event, Reading)]
        if not events:
            return []
        self._watched_s += sum(reading.span.end_s - reading.span.start_s for reading in self.readings)
        now_s = self.readings[-1].span.end_s if self.readings else 0
        ended = [event for event in events if isinstance(event, Sighting)]
        changes = self._tracks.update(ended, self.detector.on_screen, now_s, self._watched_s)
        tracks = [*(track for kind, track in changes if kind == "track_end"), *self._tracks.open]
        notices = []
        for event in events:
            if isinstance(event, Reading):
                reading = event
            elif isinstance(event, TextStart):
                notices += self._start_segment(event, reading)
            elif isinstance(event, Segment):
                notices += self._end_segment(event, tracks, how if event.end >= now_s - TIME_SLACK_S else {})
        notices += self._look_past_persistent(tracks, now_s)
        notices += [
            self._about_track(*change, how if change[1].whole.end >= seconds(now_s) else {}) for change in changes
        ]
        return sorted(notices, key=lambda notice: (notice.time, ORDER.index(notice.event)))

    def _start_segment(self, start: TextStart, reading: Reading) -> list[Notice]:
        if self.detector.settings.ignore_persistent and any(track.persistent for track in self._tracks.open):
            self._masked = True
            return []
        self._segment = Opened()
        found = {"score": start.score, "blocks": text_blocks(reading.text_scores), "boxes": reading.boxes}
        return [self.notice("text_start", start.start, id=self._segment.id, frame=start.first_frame, **found)]

    def _end_segment(self, segment: Segment, tracks: list[LiveTrack], how: dict[str, Any]) -> list[Notice]:
        notices = self._look_past_persistent([t for t in tracks if t.whole.start < segment.end], segment.end)
        notices += self._end(self._inner, how if self._inner and is_until(self._inner, segment.end) else {})
        notices += self._end(self._segment, how, segment)
        self._segment, self._inner, self._masked = None, None, False
        return notices

    def _look_past_persistent(self, tracks: list[LiveTrack], now_s: float) -> list[Notice]:
        settings, notices = self.detector.settings, []
        for track in sorted(tracks, key=lambda track: track.whole.start):
            if self._segment:
                self._segment.add(track)
            if self._masked and not track.persistent:
                if self._inner and is_over(self._inner, track.whole.start, settings.max_gap):
                    notices += self._end(self._inner, {})
                    self._inner = None
                if not self._inner:
                    self._inner = Opened()
                    notices.append(self._starting("text_start", self._inner.id, track.whole))
                self._inner.add(track)
        if all(track.persistent for track in self._tracks.open):
            # Text that goes on from it is known only once it has lasted.
            if self._inner and is_over(self._inner, now_s - settings.shortest_s, settings.max_gap):
                notices += self._end(self._inner, {})
                self._inner = None
            if self._tracks.open and not self._masked and self._segment:
                self._masked = True
                if settings.ignore_persistent:
                    notices += self._end(self._segment, {"reason": "only persistent text is left"})
                    self._segment = None
        return notices

    def _end(self, opened: Opened | None, how: dict[str, Any], segment: Segment | None = None) -> list[Notice]:
        if not opened or not (seen := segment or opened.seen):
            return []
        return [self._ending("text_end", opened.id, seen, tuple(opened.boxes.values()), how)]

    def _about_track(self, kind: Kind, track: LiveTrack, how: dict[str, Any]) -> Notice:
        seen, nature = track.whole, {"persistent": track.persistent, "moving": track.whole.moving}
        if kind == "track_start":
            return self._starting(kind, track.id, seen, **nature)
        extra = nature | (how if kind == "track_end" else {"interrupted": None})
        return self._ending(kind, track.id, seen, (seen.box.rounded(4),), extra)

    def _starting(self, kind: Kind, id: str, seen: Sighting, **fields: Any) -> Notice:
        found = {"score": seen.score, "blocks": seen.blocks, "boxes": (seen.box.rounded(4),)}
        return self.notice(kind, seen.start, id=id, frame=seen.first_frame, **found, **fields)

    def _ending(
        self, kind: Kind, id: str, seen: Sighting | Segment, boxes: tuple[Box, ...], fields: dict[str, Any]
    ) -> Notice:
        found = {"score": seen.score, "blocks": seen.blocks, "boxes": boxes, "interrupted": False} | fields
        return self.notice(kind, seen.end, id=id, frame=seen.last_frame, start=seen.start, **found)


def is_until(opened: Opened, time_s: float) -> bool:
    return opened.seen is not None and opened.seen.end >= time_s


def is_over(opened: Opened, time_s: float, max_gap_s: float) -> bool:
    return not is_until(opened, time_s - max(max_gap_s - TIME_SLACK_S, 0))
