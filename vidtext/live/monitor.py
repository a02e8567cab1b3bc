"""Keeps one stream connected, and reports what happens in it."""

import random
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from threading import Event as Signal

import av

from vidtext.core.records.frames import Frame
from vidtext.core.records.notices import EVENTS, Notice, OpenTrack, Status, wall_time
from vidtext.errors import HopelessError, SourceError
from vidtext.live.alerts import Watched, alerts_for
from vidtext.live.announcer import Announcer
from vidtext.live.screen import Screen
from vidtext.live.streams import Stream
from vidtext.locations import PIPELINE_PREFIX, is_url
from vidtext.sinks.snapshots import Snapshots
from vidtext.sources.breaks import Break, Item, Unread
from vidtext.sources.source import FrameSource

FIRST_WAIT_S, LONGEST_WAIT_S = 0.25, 10
LONGEST_UNTOLD_S = 10  # damage that goes on is told in gaps of this length
RATE_OVER_S = 2
LAST_WORDS_S = 0.5  # a slow recogniser must not hold up the next connection
WORKED_FRAMES = 10  # a connection that gave these is worth trying again at once


class Monitor:
    """Times and frame numbers run on across connections."""

    def __init__(
        self,
        stream: Stream,
        new_source: Callable[[], FrameSource],
        announcer: Announcer,
        snapshots: Snapshots | None,
        send: Callable[[Notice], None],
        stop: Signal,
    ) -> None:
        self._screen, self._watched = Screen(), Watched()
        self._alerts = alerts_for(stream.alerts, self._watched, announcer.notice)
        self.status = Status(stream.name, alerts=tuple(alert.status for alert in self._alerts))
        self.is_closed = Signal()  # nothing is open, though a stalled read may keep the thread for some seconds
        self.is_closed.set()
        self._stream, self._new_source, self._announcer = stream, new_source, announcer
        self._snapshots, self._send, self._stop = snapshots, send, stop
        self._damage: Unread | None = None  # that has not been told yet
        self._retry, self._is_live = False, True
        self._recent: deque[Frame] = deque()
        self._next_index, self._end_s, self._ended_at_s = 0, 0.0, time.monotonic()
        self._counted = time.monotonic(), 0

    def run(self) -> None:
        wait_s = FIRST_WAIT_S
        while self.status.state == "connecting" and not self._stop.is_set():
            frames_before = self.status.frames
            with ExitStack() as stack:
                error = self._connect(stack)
                self._disconnect(error)
            if self.status.state == "connecting":
                if self.status.frames - frames_before >= WORKED_FRAMES:
                    wait_s = FIRST_WAIT_S
                wait_s = LONGEST_WAIT_S if isinstance(error, HopelessError) else wait_s
                self._stop.wait(wait_s * random.uniform(0.5, 1))  # or all of a server's streams would come at once
                wait_s = min(2 * wait_s, LONGEST_WAIT_S)

    def _connect(self, stack: ExitStack) -> SourceError | None:
        """Returns why the stream broke off, or None at its natural end."""
        stream = self._stream
        self._retry = is_url(stream.url) or (stream.url.startswith(PIPELINE_PREFIX) and self.status.connections > 0)
        try:
            source = self._new_source()
            source.may_be_rough = bool(self._announcer.detector.settings.stride_s) and not self._snapshots
            items = source.follow(self._stop, stack)
            self._retry = self._is_live = source.is_live
            self.is_closed.clear()
            whole = self._follow(source, items)
        except SourceError as error:
            return error
        except av.FFmpegError as error:
            return SourceError(f"{stream.name}: {error.strerror}")
        if source.is_live:
            return SourceError(f"{stream.name}: the stream ended")
        return None if whole else SourceError(f"{stream.name}: is damaged or cut short")

    def _follow(self, source: FrameSource, items: Iterable[Item]) -> bool:
        """False if it ended in damage."""
        first_index, offset_s, unread = self._next_index, None, None
        broken = Break("disconnected") if self.status.connections else None
        for item in items:
            if isinstance(item, Break):
                broken = broken or item
            elif isinstance(item, Unread):
                unread = Unread(min(item.start_s, (unread or item).start_s), max(item.end_s, (unread or item).end_s))
            else:
                if offset_s is None:
                    away_s = time.monotonic() - self._ended_at_s if self.status.connections else item.time_s
                    offset_s = self._end_s + away_s - item.time_s
                frame = replace(item, index=first_index + item.index, time_s=offset_s + item.time_s)
                if unread:
                    start_s = self._damage.start_s if self._damage else offset_s + unread.start_s
                    self._damage = Unread(start_s, offset_s + unread.end_s)
                self._take(frame, source.pace.arrived_epoch_s or time.time(), broken)
                self.status.lag_s, broken, unread = source.pace.lag_s, None, None
        return not unread

    def _take(self, frame: Frame, arrived_epoch_s: float, broken: Break | None) -> None:
        status, announcer, damage = self.status, self._announcer, self._damage
        if broken:
            self._report(announcer.flush(broken.reason))
            self._watched.skip(min(self._end_s, frame.time_s), frame.time_s)
        if broken or not status.frames:
            self._screen.resumed_s = frame.time_s
        if damage:
            self._watched.skip(*damage)
        notices = announcer.push(frame, arrived_epoch_s)
        if status.state != "connected":
            status.state, status.error, status.connections = "connected", None, status.connections + 1
            self._send(announcer.notice("connected", frame.time_s))
        if broken and not (damage and broken.reason == "damaged"):
            self._tell_gap(min(self._end_s, frame.time_s), frame.time_s, broken)
        if damage and (damage.end_s <= frame.time_s or damage.end_s - damage.start_s >= LONGEST_UNTOLD_S):
            self._tell_damage()
        if self._snapshots or announcer.events:  # the page makes do with the frames that were scored
            self._recent.append(frame)
        self._report(notices)
        if announcer.events and not self._is_live:  # a file can wait for its words
            self._report(announcer.wait(None))
        self._next_index, self._end_s = frame.index + 1, frame.time_s + frame.duration_s
        self._ended_at_s, status.frames = time.monotonic(), status.frames + 1
        status.frame_epoch_s = time.time()
        if (since_s := self._ended_at_s - self._counted[0]) >= RATE_OVER_S:
            status.frame_rate = (status.frames - self._counted[1]) / since_s
            self._counted = self._ended_at_s, status.frames

    def _tell_damage(self) -> None:
        if self._damage:
            self._tell_gap(*self._damage, Break("damaged"))
        self._damage = None

    def _tell_gap(self, start_s: float, end_s: float, broken: Break) -> None:
        self.status.gaps += 1
        self.status.dropped_frames += broken.dropped_frames
        self._send(self._announcer.notice("gap", end_s, start=round(start_s, 6), **broken._asdict()))

    def _report(self, notices: list[Notice]) -> None:
        """Of the announcer's latest call."""
        announcer, screen = self._announcer, self._screen
        if not (notices or announcer.events or announcer.words):
            return
        screen.take(announcer.events, announcer.words)
        if self._snapshots:
            notices = self._snapshots.added_to(notices, announcer.readings, self._recent, self._stream.events or EVENTS)
        self._show()
        for notice in notices:
            unsure = notice.interrupted is False and self._damage and notice.time >= round(self._damage.start_s, 6)
            self._send(replace(notice, interrupted=True, reason="damaged") if unsure else notice)
        self._tell_alerts(notice for alert in self._alerts if screen.reading for notice in alert.update(screen))

    def _show(self) -> None:
        status, screen, ids = self.status, self._screen, self._announcer.ids
        while screen.reading and self._recent and self._recent[0].index <= screen.reading.span.last_frame:
            status.picture = self._recent.popleft().picture
        counts = self._announcer.detector.settings.counts
        status.has_text = self._announcer.has_text
        status.tracks = tuple(
            OpenTrack(ids[track.number], track.number, track.kind, track.start_s, track.boxes, track.text)
            for track in screen.in_view
            if counts(track.kind, persistent=False)
        )

    def _tell_alerts(self, notices: Iterable[Notice]) -> None:
        reading, picture, events = self._screen.reading, self.status.picture, self._stream.events or EVENTS
        for notice in notices:
            is_shown = notice.event in ("missing", "forbidden") and notice.event in events
            if self._snapshots and is_shown and reading and picture:
                notice = replace(notice, snapshot=self._snapshots.take(notice, reading, picture))
            self._send(notice)

    def _disconnect(self, error: SourceError | None) -> None:
        status, stopped = self.status, self._stop.is_set()
        cause = "stopped" if stopped else str(error).removeprefix(f"{status.name}: ") if error else None
        self._report(self._announcer.flush(cause))
        self._report(self._announcer.wait(LAST_WORDS_S) if self._is_live else self._announcer.finish())
        self._tell_alerts(notice for alert in self._alerts for notice in alert.tell(self._end_s, at_once=True))
        self._tell_damage()
        if status.state == "connected" or not (stopped or cause == status.error):  # a failure that repeats is told once
            notice = self._announcer.notice("disconnected", self._end_s, reason=cause or "finished")
            self._send(replace(notice, wall_time=wall_time(time.time())))
        # A password that has worked may work again, but one that never has would only get the account locked.
        retry = self._retry and (status.connections or not isinstance(error, HopelessError))
        if not stopped:
            status.error = cause
        status.state = "ended" if stopped or not error else "connecting" if retry else "failed"
        status.frame_rate = status.lag_s = 0
        self.is_closed.set()
