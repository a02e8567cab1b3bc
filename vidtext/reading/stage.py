"""Reading as a stage after the detector: its events go in, and each track's words come out.

events -> gatherer (cuts crops) -> jobs -> the reader's thread: transcriber -> words
"""

import logging
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, wait

from vidtext.core.records.events import Event
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings
from vidtext.core.records.words import Words
from vidtext.reading.gathering import Gatherer, Job
from vidtext.reading.lines import LineReader
from vidtext.reading.reader import Reader
from vidtext.reading.transcribing import Transcriber

log = logging.getLogger(__name__)

MOST_WAITING = 32  # jobs, which hold crops
MOST_LINES, MOST_LIVE_LINES = 20_000, 100  # of one crawl or roll


class Stage:
    """For one stream. Give it all the events of a detector that has `glimpses`.

    A `live` one reads a track as soon as it has settled, and passes over work rather than wait for the reader.
    """

    def __init__(self, reader: Reader, scorer: Scorer, settings: Settings, live: bool = False) -> None:
        self._reader, self._settings, self._live = reader, settings, live
        self._gatherer = Gatherer(eager=live)
        self._transcriber = Transcriber(LineReader(reader, scorer), MOST_LIVE_LINES if live else MOST_LINES)
        self._waiting: deque[Future[list[Words]]] = deque([reader.worker.submit(self._check_loaded)])
        self._warned: set[str] = set()
        self._begun: set[int] = set()  # the tracks that the transcriber has a page for

    def take(self, events: Iterable[Event]) -> list[Words]:
        """Returns whatever has been read by now. Later words for a track replace earlier ones."""
        return self.submit(self._gatherer.take(events))

    def submit(self, jobs: Iterable[Job]) -> list[Words]:
        for job in jobs:
            is_behind = self._live and len(self._waiting) >= MOST_WAITING / (4 if job.kind == "scene" else 1)
            if is_behind:
                self._warn("reading cannot keep up with the stream, so some tracks go without their words")
                self._gatherer.put_off(job.track)
            if self._settings.counts(job.kind, persistent=False) and not is_behind:
                self._waiting.append(self._reader.worker.submit(self._read, job))
                self._begun.add(job.track)
            elif job.is_last and job.track in self._begun:
                self._waiting.append(self._reader.worker.submit(self._drop, job.track))
            if job.is_last:
                self._begun.discard(job.track)
        return self._collect(leave=len(self._waiting) if self._live else MOST_WAITING)

    def wait(self, timeout_s: float | None) -> list[Words]:
        """For the jobs that have been given."""
        wait(self._waiting, timeout_s)
        return self._collect(leave=len(self._waiting))

    def finish(self) -> list[Words]:
        """Waits for the rest."""
        self._waiting.append(self._reader.worker.submit(lambda: [page.words() for page in self._transcriber.revise()]))
        return self._collect(leave=0)

    def _collect(self, leave: int) -> list[Words]:
        found = []
        while self._waiting and (len(self._waiting) > leave or self._waiting[0].done()):
            found += self._waiting.popleft().result()
        for name in (name for words in found for name in words.unread if name in self._reader.hindrances):
            self._warn(f"some text stays unread: {self._reader.hindrances[name]}")
        return found

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)

    def _check_loaded(self) -> list[Words]:
        """So that a recogniser that cannot be loaded stops a scan at its start."""
        self._reader.loaded.result()
        return []

    def _read(self, job: Job) -> list[Words]:
        page = self._transcriber.take(job)
        return [page.words()] if job.is_last or self._live else []

    def _drop(self, track: int) -> list[Words]:
        self._transcriber.forget(track)
        return []
