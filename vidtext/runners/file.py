"""Scans one video from start to end."""

import math
import os
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict
from threading import Event as Signal

from vidtext.core.coverage import summarise
from vidtext.core.detector import Detector
from vidtext.core.records.events import Event, Glimpse, Reading, seconds
from vidtext.core.records.frames import Frame
from vidtext.core.records.result import Effort, ModelId, Result, Source
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import TIME_SLACK_S, Settings, Window
from vidtext.core.records.words import Words
from vidtext.core.selection import build_tracks
from vidtext.core.timing.timeline import Timeline, stretches_of
from vidtext.cores import usable_cores
from vidtext.errors import SourceError, UndecodableError, UsageError
from vidtext.locations import is_pipe
from vidtext.reading.reader import Reader, reader_of
from vidtext.runners.opening import source_at
from vidtext.scorers import open_scorer
from vidtext.scorers.devices import gpu_number
from vidtext.sources import memory
from vidtext.sources.breaks import Break, Item, Unread, joined
from vidtext.sources.prefetch import prefetch
from vidtext.sources.source import FrameSource

Progress = Callable[[float, float | None], None]

MOST_SCORING_THREADS = 4  # the Python between the network's runs cannot feed more


def scan(
    path: str | os.PathLike[str] | memory.Data,
    settings: Settings | None = None,
    *,
    start: float = 0,
    end: float | None = None,
    scorer: Scorer | None = None,
    progress: Progress | None = None,
    stop: Signal | None = None,
    fast: bool = False,
    stream: int | None = None,
    every_stream: bool = False,
    threads: int | None = None,
    nvdec: bool = False,
    ocr: bool | Reader = False,
) -> Result:
    """Find the text in a video file, an image, a URL, a `gst:` pipeline, `-` for stdin, bytes or a file object.

    start, end: scan only the frames on screen between these times, in seconds.
    scorer: from `open_scorer`, to choose the model and the device, or to load them once for many scans.
    progress: called with the seconds reached and the seconds to reach, if known.
    stop: set it, from any thread, to get what was found so far, marked incomplete.
    fast: look at key frames only. `run.timing_precision` says how far apart they were.
    stream: which video stream to scan, from 0. By default, the one that a player shows.
    every_stream: go on to the other streams until one has text. The result is that one's, or else the first that is
        incomplete, or else the player's.
    threads: for decoding and for scoring. By default they suit the machine's cores.
    nvdec: decode on the NVIDIA GPU that scores, or on the first one.
    ocr: read each track's words. It may be a reader from `open_reader`, to name languages or to load it once.
    """
    window = Window(start, end, fast, stream, every_stream)
    window.check(settings or Settings())
    reader, scorer = reader_of(ocr), scorer or open_scorer()
    gpu = gpu_number(scorer.device) if nvdec else None
    location, file = (
        (os.fspath(path), None) if isinstance(path, str | os.PathLike) else (memory.NAME, memory.own_file(path))
    )
    stop = stop or Signal()

    def scan_stream(number: int | None) -> Result:
        video = source_at(location, stream=number, threads=threads, nvdec_gpu=gpu, file=file)
        with ExitStack() as stack:
            scorers = threads or min(usable_cores(), MOST_SCORING_THREADS)
            pool = stack.enter_context(ThreadPoolExecutor(scorers, "vidtext-score")) if scorers > 1 else None
            job = Scan(video, scorer, settings, window, pool, reader)
            for item in stack.enter_context(closing(prefetch(video.read([start] if start else (), fast), stop))):
                if not job.take(item):
                    break
                if progress:
                    progress(job.reached_s, job.goal_s)
            return job.finish(stopped=stop.is_set())

    result = scan_stream(stream)
    for other in result.source.other_streams if every_stream else ():
        if result.segments or (result.unread and stop.is_set()):
            break
        if is_pipe(location):
            raise SourceError(f"{location}: has several video streams, and a pipe cannot be read again for each")
        try:
            found = scan_stream(other.number)
        except EndsTooSoonError:
            continue
        except UndecodableError as error:  # a scrambled one too, which nobody can vouch for
            raise SourceError(f"{error} (stream {other.number})") from None
        result = found if found.segments or (found.unread and not result.unread) else result
    return result


class EndsTooSoonError(UsageError):
    """There is nothing in the window."""


class Scan:
    """Feeds the detector the frames in the window, and gathers what it finds."""

    def __init__(
        self,
        video: FrameSource,
        scorer: Scorer,
        settings: Settings | None,
        window: Window,
        pool: Executor | None,
        reader: Reader | None = None,
    ) -> None:
        self._video, self._scorer, self._window = video, scorer, window
        self._start_s, self._end_s = window.start, window.end or math.inf
        self._detector = Detector(scorer, settings, pool=pool, glimpses=bool(reader))
        self._stage = reader.stage(scorer, self._detector.settings) if reader else None
        video.stride_s = self._detector.settings.stride_s
        self._timeline = Timeline()
        self._found: list[Event | Words] = []
        self._unread: list[tuple[float, float]] = []
        self._opening: Frame | None = None  # the frame on screen at the start, known only once the next has come
        self._frames = self._scanned_frames = 0
        self._left_early = False
        self.reached_s = self._longest_s = 0.0
        self._pushed_s: float | None = None

    @property
    def goal_s(self) -> float | None:
        goal_s = min(self._end_s, self._video.stated_s or math.inf)
        return goal_s if goal_s < math.inf else None

    def take(self, item: Item) -> bool:
        """False once the window has passed."""
        if isinstance(item, Break):
            self._close_stretch()
        elif isinstance(item, Unread):
            self._add_unread(*item)
            self.reached_s = max(self.reached_s, item.end_s)
        elif item.time_s >= self._end_s - TIME_SLACK_S and (self._opening or self._scanned_frames or self._unread):
            self._open_window()
            self._left_early = True
        else:
            self._frames, self.reached_s = item.index + 1, item.time_s + item.duration_s
            if item.time_s <= self._start_s + TIME_SLACK_S and not self._scanned_frames:
                self._opening = item
            else:
                self._open_window()
                self._push(item)
        return not self._left_early

    def finish(self, stopped: bool) -> Result:
        self._close_stretch()
        self._found += self._stage.finish() if self._stage else []
        video, model = self._video, self._scorer.model
        if stopped and not self._left_early:
            self._add_unread(self.reached_s, max(self.reached_s, self._start_s, self.goal_s or 0), even_if_empty=True)
        elif not self._scanned_frames and not self._unread:
            raise EndsTooSoonError(
                f"{video.name}: ends at {seconds(self.reached_s)} s, before the start of {self._start_s} s"
            )
        duration_s = max(self.reached_s, video.stated_s or 0) if stopped or self._left_early else self.reached_s
        settings = self._detector.settings
        tracks, segments = build_tracks(self._found, settings=settings)
        timeline = self._timeline.moments(segments)
        timing = video.frame_rate, seconds(video.first_frame_s)
        precision_s = seconds(self._longest_s) if self._window.fast else None
        streams = video.stream, [info for number, info in sorted(video.streams.items()) if number != video.stream]
        unread = joined([*self._unread, *((seconds(start_s), seconds(end_s)) for start_s, end_s in video.late_unread)])
        return Result(
            source=Source(
                video.name,
                seconds(duration_s),
                *video.size,
                self._frames,
                *timing,
                video.timecode,
                video.fingerprint,
                *streams,
            ),
            model=ModelId(model.name, model.sha256),
            settings=asdict(settings) | asdict(self._window),
            run=Effort(
                self._scorer.device, self._scanned_frames, self._detector.scored_frames, precision_s, video.decoder
            ),
            status="incomplete" if unread else "complete",
            unread=unread,
            summary=summarise(stretches_of(timeline), segments, tracks, settings, unread),
            segments=segments,
            tracks=tracks,
            timeline=timeline,
        )

    def _open_window(self) -> None:
        if self._opening:
            self._push(self._opening)
            self._opening = None

    def _close_stretch(self) -> None:
        if self.reached_s > self._start_s:
            self._open_window()
        self._opening = self._pushed_s = None
        self._gather(self._detector.flush())

    def _push(self, frame: Frame) -> None:
        self._scanned_frames += 1
        since_s = 0 if self._pushed_s is None else frame.time_s - self._pushed_s
        self._longest_s, self._pushed_s = max(self._longest_s, since_s, frame.duration_s), frame.time_s
        self._gather(self._detector.push(frame))

    def _gather(self, events: list[Event]) -> None:
        self._found += self._stage.take(events) if self._stage and events else []
        for event in events:
            if isinstance(event, Reading):
                self._timeline.add(event)
            elif not isinstance(event, Glimpse):
                self._found.append(event)

    def _add_unread(self, start_s: float, end_s: float, even_if_empty: bool = False) -> None:
        start_s, end_s = max(start_s, self._start_s), min(end_s, self._end_s)
        if start_s < end_s or even_if_empty:
            self._unread[-1:] = joined([*self._unread[-1:], (seconds(start_s), seconds(max(start_s, end_s)))])
