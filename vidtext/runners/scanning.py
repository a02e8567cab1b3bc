"""Takes one stream through the detector, and makes a result of what it finds."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass
from threading import Event as Signal
from typing import IO, Any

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
from vidtext.cores import working_threads
from vidtext.errors import UsageError
from vidtext.reading.reader import Reader
from vidtext.runners.opening import source_at
from vidtext.sources.breaks import Break, Item, Unread, joined
from vidtext.sources.prefetch import prefetch
from vidtext.sources.source import FrameSource

BUSY_THREADS = 3  # decoding and tracking can keep so many cores busy

Progress = Callable[[float, float | None], None]


@dataclass(frozen=True)
class Job:
    """What to scan, and how."""

    location: str
    file: IO[bytes] | None
    stream: int | None
    settings: Settings | None
    window: Window
    scorer: Scorer
    reader: Reader | None
    threads: int | None
    nvdec_gpu: int | None

    @contextmanager
    def opened(self, stop: Signal, from_s: float) -> Iterator[tuple[Scan, Iterator[Item]]]:
        """A scan, and the items for it to take. Frames before `from_s` may be left out."""
        threads = self.threads
        video = source_at(self.location, stream=self.stream, threads=threads, nvdec_gpu=self.nvdec_gpu, file=self.file)
        with ExitStack() as stack:
            scorers = threads or working_threads()
            pool = stack.enter_context(ThreadPoolExecutor(scorers, "vidtext-score")) if scorers > 1 else None
            items = prefetch(video.read([from_s] if from_s else (), self.window.fast), stop)
            scan = Scan(video, self.scorer, self.settings, self.window, pool, self.reader, scorers > BUSY_THREADS)
            yield scan, stack.enter_context(closing(items))

    def run(self, stop: Signal, progress: Progress | None) -> Result:
        with self.opened(stop, self.window.start) as (scan, items):
            for item in items:
                if not scan.take(item):
                    break
                if progress:
                    progress(scan.reached_s, scan.goal_s)
            return scan.finish(stopped=stop.is_set())


class Findings:
    """What a result keeps of a detector's events."""

    def __init__(self) -> None:
        self._timeline = Timeline()
        self._found: list[Event | Words] = []

    def add(self, events: Sequence[Event | Words]) -> None:
        for event in events:
            if isinstance(event, Reading):
                self._timeline.add(event)
            elif not isinstance(event, Glimpse):
                self._found.append(event)

    def fields(self, settings: Settings, unread: list[tuple[float, float]]) -> dict[str, Any]:
        """Of a `Result`."""
        tracks, segments = build_tracks(self._found, settings=settings)
        timeline = self._timeline.moments(segments)
        summary = summarise(stretches_of(timeline), segments, tracks, settings, unread)
        return {"summary": summary, "segments": segments, "tracks": tracks, "timeline": timeline}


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
        spare_cores: bool = False,
    ) -> None:
        self._video, self._scorer, self._window = video, scorer, window
        self._start_s, self._end_s = window.start, window.end or math.inf
        self._detector = Detector(scorer, settings, pool=pool, spare_cores=spare_cores, glimpses=bool(reader))
        self._stage = reader.stage(scorer, self._detector.settings) if reader else None
        video.stride_s = self._detector.settings.stride_s
        video.may_be_rough = bool(video.stride_s)
        self._findings = Findings()
        self.on_events: Callable[[Sequence[Event | Words]], None] = self._findings.add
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

    @property
    def memory(self) -> object:
        """The detector's, unless there has been damage, whose effects last."""
        return None if self._unread or self._video.late_unread else self._detector.memory

    @property
    def frames_left_out(self) -> int:
        return self._frames - self._scanned_frames

    @property
    def can_skip_ahead(self) -> bool:
        return self._video.can_aim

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
        self.on_events(self._stage.finish() if self._stage else [])
        video, model = self._video, self._scorer.model
        if stopped and not self._left_early:
            self._add_unread(self.reached_s, max(self.reached_s, self._start_s, self.goal_s or 0), even_if_empty=True)
        elif not self._scanned_frames and not self._unread:
            raise EndsTooSoonError(
                f"{video.name}: ends at {seconds(self.reached_s)} s, before the start of {self._start_s} s"
            )
        duration_s = max(self.reached_s, video.stated_s or 0) if stopped or self._left_early else self.reached_s
        settings = self._detector.settings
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
            **self._findings.fields(settings, unread),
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
        self.on_events([*self._stage.take(events), *events] if self._stage and events else events)

    def _add_unread(self, start_s: float, end_s: float, even_if_empty: bool = False) -> None:
        start_s, end_s = max(start_s, self._start_s), min(end_s, self._end_s)
        if start_s < end_s or even_if_empty:
            self._unread[-1:] = joined([*self._unread[-1:], (seconds(start_s), seconds(max(start_s, end_s)))])
