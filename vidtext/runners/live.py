"""Watches many streams with one model: a thread for each, so that none can hold up another."""

import math
import os
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event as Signal
from threading import Thread
from typing import Self

from vidtext.core.records.notices import Notice, slugs
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings
from vidtext.errors import UsageError
from vidtext.live.announcer import announcer_for
from vidtext.live.monitor import Monitor
from vidtext.live.streams import Stream, named
from vidtext.reading.reader import Reader, open_reader, reader_of
from vidtext.runners.opening import source_at
from vidtext.scorers import open_scorer
from vidtext.sinks.snapshots import DEFAULT_LIMIT_MB, Snapshots

Location = Stream | str | os.PathLike[str]

WAITING_NOTICES = 10_000  # beyond this the streams wait, and so drop frames
POLL_S, CLOSING_S = 0.1, 1


def watch(
    streams: Location | Iterable[Location],
    settings: Settings | None = None,
    *,
    duration: float | None = None,
    scorer: Scorer | None = None,
    snapshots: str | os.PathLike[str] | None = None,
    snapshots_mb: float = DEFAULT_LIMIT_MB,
    stop: Signal | None = None,
    ocr: bool | Reader = False,
    events: str | Sequence[str] = "all",
) -> Watch:
    """Watch URLs, `gst:` pipelines or files. Iterate over what this returns for their events.

    settings: for the streams that have none of their own.
    duration: stop after this many seconds. Otherwise it goes on until `stop` is set, or every stream has ended.
    snapshots: a folder for a picture of each start, from which the oldest go once they pass `snapshots_mb`.
    ocr: send each track's words in a `track_text` event. It may be a reader from `open_reader`. A stream with an
        alert that has a `pattern` is always read.
    events: the events and groups of them that go out, for the streams that have none of their own.
    """
    if duration is not None and not duration > 0:
        raise UsageError(f"the duration is more than 0 seconds, not {duration}")
    chosen = named([streams] if isinstance(streams, Stream | str | os.PathLike) else streams)
    chosen = [replace(stream, events=stream.events or events) for stream in chosen]
    folder = Snapshots(Path(snapshots), snapshots_mb) if snapshots else None
    scorer = scorer or open_scorer()
    return Watch(chosen, settings, scorer, folder, duration or math.inf, stop or Signal(), reader_of(ocr))


class Watch:
    """It runs while it is iterated over, once. `statuses` has a `Status` for each stream, kept up to date.

    Iterating over `unfiltered` instead gives the events that were not chosen too.
    """

    def __init__(
        self,
        streams: list[Stream],
        settings: Settings | None,
        scorer: Scorer,
        snapshots: Snapshots | None,
        duration_s: float,
        stop: Signal,
        reader: Reader | None,
    ) -> None:
        self._queue: Queue[Notice | Exception] = Queue(WAITING_NOTICES)
        self._stopping, self._abandoned = Signal(), False
        self._monitors = []
        self._events = {stream.name: stream.events or () for stream in streams}
        seeking = {stream.name for stream in streams if any(rule.pattern for rule in stream.alerts)}
        seeker = reader or (open_reader() if seeking else None)
        for stream in streams:
            own_reader = seeker if stream.name in seeking else reader
            announcer = announcer_for(stream.name, scorer, stream.settings or settings, own_reader, stream.alerts)
            new_source = partial(source_at, stream.url, name=stream.name, transport=stream.transport)
            self._monitors.append(Monitor(stream, new_source, announcer, snapshots, self._send, self._stopping))
        self.statuses = [monitor.status for monitor in self._monitors]
        for status, slug in zip(self.statuses, slugs(stream.name for stream in streams), strict=True):
            status.slug = slug
        self.unfiltered = self._run(duration_s, stop)

    def is_chosen(self, notice: Notice) -> bool:
        return notice.event in self._events[notice.stream]

    def __iter__(self) -> Iterator[Notice]:
        return filter(self.is_chosen, self.unfiltered)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unfiltered.close()

    def _run(self, duration_s: float, stop: Signal) -> Generator[Notice]:
        threads = [Thread(target=self._guard, args=[m], name="vidtext-watch", daemon=True) for m in self._monitors]
        end_s, failure = time.monotonic() + duration_s, None
        try:
            for thread in threads:
                thread.start()
            while self._is_busy(threads, end_s):
                if not self._stopping.is_set() and (failure or stop.is_set() or time.monotonic() >= end_s):
                    self._stopping.set()
                    end_s = time.monotonic()
                with suppress(Empty):
                    if isinstance(notice := self._queue.get(timeout=POLL_S), Exception):
                        failure = notice
                    else:
                        yield notice
            if failure:
                raise failure
        finally:
            self._abandoned = True
            self._stopping.set()
            closed_s = time.monotonic() + POLL_S * 2
            for thread in threads:
                thread.join(max(0, closed_s - time.monotonic()))

    def _is_busy(self, threads: list[Thread], end_s: float) -> bool:
        if self._stopping.is_set():
            busy = time.monotonic() < end_s + CLOSING_S and not all(m.is_closed.is_set() for m in self._monitors)
        else:
            busy = any(thread.is_alive() for thread in threads)
        return busy or not self._queue.empty()

    def _guard(self, monitor: Monitor) -> None:
        try:
            monitor.run()
        except Exception as error:  # a fault of the model or of ours, which must not pass for a quiet stream
            monitor.is_closed.set()
            self._send(error)

    def _send(self, notice: Notice | Exception) -> None:
        while not self._abandoned:
            with suppress(Full):
                return self._queue.put(notice, timeout=POLL_S)
        return None
