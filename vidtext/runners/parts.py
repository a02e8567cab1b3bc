"""Scans a long file in several processes at once, as a relay, with the result of one scan.

Each part is a whole scan that skips to a key frame and goes on from there. A part runs into the next until both
detectors remember the same, and only then does the next take over. So no track is ever stitched, and where text never
leaves the screen one part just goes on.
"""

import math
import os
import signal
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from threading import Event as Signal
from threading import Thread
from typing import NamedTuple

from vidtext.core.records.events import Event, Reading
from vidtext.core.records.result import Result
from vidtext.core.records.words import Words
from vidtext.cores import usable_cores
from vidtext.errors import VidtextError
from vidtext.runners.scanning import Findings, Job, Progress

SHORTEST_PART_S = 120  # a part may need a minute to remember what the one before it does
WARM_UP_S = 5  # until then a part may have scored other frames than a whole scan does
POLL_S = 0.1


class News(NamedTuple):
    """A part's events up to a time, and its state then. Its last news has its result."""

    time_s: float
    events: list[Event | Words]
    memory: object = None
    frames_left_out: int = 0
    length_s: float | None = None  # of the whole job, if other parts could skip into it
    result: Result | None = None


def scan_in_parts(job: Job, most_parts: int, stop: Signal, progress: Progress | None) -> Result | None:
    """None if the job cannot be split, or if a part that had taken over fails."""
    if most_parts == 1 or job.file or job.reader or job.window.start or job.window.fast:
        return None
    if not os.path.isfile(job.location):
        return None
    with ExitStack() as stack:
        part: Generator[News] | Helper = stack.enter_context(closing(news_of(job, stop)))
        news = next(part)
        length_s, findings, left_out = news.length_s or 0, Findings(), 0
        count = min(most_parts, int(length_s // SHORTEST_PART_S))
        own_job = replace(job, threads=job.threads or max(1, usable_cores() // max(1, count)))
        spans_s = [(length_s * n / count, length_s * (n + 1) / count) for n in range(1, count)]
        later = [stack.enter_context(closing(Helper(own_job, *span_s, stop))) for span_s in spans_s]
        while True:
            findings.add(news.events)
            if news.result:
                return whole(news.result, findings, left_out)
            if progress:
                progress(news.time_s, length_s or None)
            while len(later) > 1 and later[1].from_s < news.time_s:
                later.pop(0).close()
            if later and (met := later[0].meeting(news)):
                part.close()
                part, left_out = later.pop(0), met.frames_left_out
            if not (following := next(part, None)):
                return None
            news = following


def whole(last: Result, findings: Findings, frames_left_out: int) -> Result:
    fields = findings.fields(last.scan_settings, last.unread)
    scored = sum(len(moment.scored_frames) for moment in fields["timeline"])
    run = replace(last.run, scanned_frames=last.run.scanned_frames + frames_left_out, scored_frames=scored)
    return replace(last, run=run, **fields)


def news_of(job: Job, stop: Signal, from_s: float = 0) -> Generator[News]:
    events: list[Event | Words] = []
    with job.opened(stop, from_s) as (scan, items):
        scan.on_events = events.extend
        for item in items:
            if not scan.take(item):
                break
            if times_s := [event.span.end_s for event in events if isinstance(event, Reading)]:
                memory = scan.memory if times_s[-1] >= from_s + WARM_UP_S else None
                length_s = scan.goal_s if scan.can_skip_ahead else None
                yield News(times_s[-1], events.copy(), memory, scan.frames_left_out, length_s)
                events.clear()
        result = scan.finish(stopped=stop.is_set())
    yield News(math.inf, events, result=result)


class Helper:
    """A part in a process of its own. Its news ends early if it fails or gives up."""

    def __init__(self, job: Job, from_s: float, until_s: float, stop: Signal) -> None:
        from loky.backend import get_context  # whose processes need no `__main__` guard in the caller

        context = get_context("loky")
        self.from_s = from_s
        self._stop: Signal | None = stop  # until it has been passed on
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(None, serve, "vidtext-part", (job, from_s, until_s, theirs))
        self._process.start()
        theirs.close()
        self._latest = News(from_s, [])

    def meeting(self, news: News) -> News | None:
        """Its own news of that time, if it can take over from there."""
        while news.memory and self._latest.time_s < news.time_s:
            self._latest = next(self, News(math.inf, []))
        return self._latest if news.memory and news.memory == self._latest.memory else None

    def close(self) -> None:
        self._pipe.close()
        self._process.join()

    def __next__(self) -> News:
        try:
            while not self._is_ready():
                pass
            news: News = self._pipe.recv()
        except EOFError, OSError:
            raise StopIteration from None
        return news

    def _is_ready(self) -> bool:
        if self._stop and self._stop.is_set():
            self._stop = None
            with suppress(OSError):  # it has finished already
                self._pipe.send("stop")
        return bool(self._pipe.poll(POLL_S))


def serve(job: Job, from_s: float, until_s: float, pipe: Connection) -> None:
    """Leaves signals to the parent, and ends when the pipe does. A whole scan will meet and report its errors."""
    stop, could_take_over = Signal(), False

    def listen() -> None:
        with suppress(EOFError, OSError):
            while pipe.recv():
                stop.set()
        os._exit(1)

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    Thread(target=listen, daemon=True).start()
    with ThreadPoolExecutor(1) as sender, suppress(VidtextError):  # nobody reads until the part before gets here
        for news in news_of(job, stop, from_s):
            could_take_over = could_take_over or bool(news.memory)
            if news.time_s > until_s and not could_take_over:
                break
            sender.submit(pipe.send, news)
