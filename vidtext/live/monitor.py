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
from vidtext.core.records.notices import Notice, Status, wall_time
from vidtext.errors import SourceError
from vidtext.live.announcer import Announcer
from vidtext.live.streams import Stream
from vidtext.locations import PIPELINE_PREFIX, is_url
from vidtext.sinks.snapshots import Snapshots
from vidtext.sources.decoding import Unread
from vidtext.sources.live import Connection
from vidtext.sources.opening import HopelessError

FIRST_WAIT_S, LONGEST_WAIT_S = 0.25, 10
JUMP_FROM_S, JUMP_FROM_FRAMES = 1, 4
RATE_OVER_S = 2
WORKED_FRAMES = 10  # a connection that gave these is worth trying again at once


class Monitor:
    """Times and frame numbers run on across connections."""

    def __init__(
        self,
        stream: Stream,
        announcer: Announcer,
        snapshots: Snapshots | None,
        send: Callable[[Notice], None],
        stop: Signal,
    ) -> None:
        self.status = Status(stream.name)
        self.is_closed = Signal()  # nothing is open, though a stalled read may keep the thread for some seconds
        self.is_closed.set()
        self._stream, self._announcer, self._snapshots, self._send, self._stop = (
            stream,
            announcer,
            snapshots,
            send,
            stop,
        )
        self._retry = False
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
            connection = Connection(stream.url, stream.name, stream.transport, self._stop, stack)
            self._retry = connection.live
            self.is_closed.clear()
            whole = self._follow(connection)
        except SourceError as error:
            return error
        except av.FFmpegError as error:
            return SourceError(f"{stream.name}: {error.strerror}")
        if connection.live:
            return SourceError(f"{stream.name}: the stream ended")
        return None if whole else SourceError(f"{stream.name}: is damaged or cut short")

    def _follow(self, connection: Connection) -> bool:
        previous, damaged, restarts, usual_s = None, False, 0, 0.0
        for item in connection.read():
            if isinstance(item, Unread):
                damaged = True
                continue
            reason, dropped = None, 0
            if previous is None:
                away_s = time.monotonic() - self._ended_at_s if self.status.connections else item.time_s
                first_index, offset_s = self._next_index, self._end_s + away_s - item.time_s
                reason = "disconnected" if self.status.connections else "damaged" if damaged else None
            elif damaged:
                reason = "damaged"
            elif dropped := item.index - previous.index - 1:
                reason = "overload"
            elif connection.live:
                step_s = item.time_s - previous.time_s
                if connection.clock.restarts > restarts or step_s > max(JUMP_FROM_S, JUMP_FROM_FRAMES * usual_s):
                    reason = "timestamp jump"
                elif item.picture.size != previous.picture.size:
                    reason = "new resolution"
                usual_s = step_s
            previous, damaged, restarts = item, False, connection.clock.restarts
            frame = replace(item, index=first_index + item.index, time_s=offset_s + item.time_s)
            self._take(frame, connection.backlog.arrived_epoch_s, reason, dropped)
            self.status.lag_s = connection.backlog.lag_s
        return not damaged

    def _take(self, frame: Frame, arrived_epoch_s: float, gap_reason: str | None, dropped: int) -> None:
        status, announcer = self.status, self._announcer
        if gap_reason:
            self._report(announcer.flush(gap_reason))
        notices = announcer.push(frame, arrived_epoch_s)
        if status.state != "connected":
            status.state, status.error, status.connections = "connected", None, status.connections + 1
            self._send(announcer.notice("connected", frame.time_s))
        if gap_reason:
            status.gaps, status.dropped_frames = status.gaps + 1, status.dropped_frames + dropped
            start_s = round(min(self._end_s, frame.time_s), 6)
            self._send(announcer.notice("gap", frame.time_s, start=start_s, reason=gap_reason, dropped_frames=dropped))
        if self._snapshots:
            self._recent.append(frame)
        self._report(notices)
        self._next_index, self._end_s = frame.index + 1, frame.time_s + frame.duration_s
        self._ended_at_s, status.frames = time.monotonic(), status.frames + 1
        if (since_s := self._ended_at_s - self._counted[0]) >= RATE_OVER_S:
            status.frame_rate = (status.frames - self._counted[1]) / since_s
            self._counted = self._ended_at_s, status.frames

    def _report(self, notices: Iterable[Notice]) -> None:
        readings = self._announcer.readings
        if self._snapshots:
            notices = self._snapshots.added_to(notices, readings, self._recent)
            while readings and self._recent and self._recent[0].index <= readings[-1].span.last_frame:
                self._recent.popleft()
        self.status.has_text = self._announcer.has_text
        for notice in notices:
            self._send(notice)

    def _disconnect(self, error: SourceError | None) -> None:
        status, stopped = self.status, self._stop.is_set()
        cause = "stopped" if stopped else str(error).removeprefix(f"{status.name}: ") if error else None
        self._report(self._announcer.flush(cause))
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
