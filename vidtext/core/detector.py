"""The engine behind every front end. It owns no thread, clock, file or decoder.

frames -> sampler (calls the scorer) -> spans of block scores -> smoother -> segmenter -> tracker -> events
"""

import math
from collections.abc import Sequence
from concurrent.futures import Executor

from vidtext.core.filters import filtered
from vidtext.core.records.events import Event, Reading, Sighting
from vidtext.core.records.frames import Frame, Picture, input_size
from vidtext.core.records.looks import Look, look_at
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings
from vidtext.core.records.spans import Levels, Span
from vidtext.core.timing.sampler import Sampler
from vidtext.core.timing.segmenter import Segmenter
from vidtext.core.timing.smoother import Smoother
from vidtext.core.tracking.tracker import Tracker
from vidtext.errors import UsageError


class Detector:
    """Finds the text in one stream. Push its frames in order, and flush at its end or at any break in it.

    With a `pool` of threads it scores ahead, so its events are the same, but come sooner by the clock and later in
    the stream. A `live` one never waits to fill a batch.
    """

    def __init__(
        self, scorer: Scorer, settings: Settings | None = None, *, pool: Executor | None = None, live: bool = False
    ) -> None:
        settings = settings or Settings()
        self.levels = Levels(settings.threshold or scorer.model.threshold)
        self.settings = settings.resolved(self.levels.high)
        self.scored_frames = 0
        self._scorer = scorer
        self._sampler = Sampler(self._look, 1 if live else scorer.batch_size, settings.stride_s, self.levels, pool)
        self._smoother = Smoother(settings.stride_s / 2)
        self._segmenter = Segmenter(self.levels, settings.shortest_s, settings.max_gap)
        self._tracker = Tracker(self.levels, settings.max_gap)
        self._latest_s = -math.inf

    @property
    def on_screen(self) -> list[Sighting]:
        """The lines that have not ended yet, as far as they have been seen."""
        return self._tracker.on_screen

    def push(self, frame: Frame) -> list[Event]:
        if not self._latest_s <= frame.time_s < math.inf:
            raise UsageError(f"frame {frame.index} at {frame.time_s} s follows one at {self._latest_s} s: flush first")
        self._latest_s = frame.time_s
        return self._report(self._smooth(self._sampler.push(frame)))

    def flush(self) -> list[Event]:
        """Ends any open segment. The next frame starts afresh, at any time."""
        self._latest_s = -math.inf
        events = self._report(self._smooth(self._sampler.flush()) + self._smoother.flush())
        return [*events, *self._segmenter.flush(), *self._tracker.flush()]

    def _smooth(self, spans: list[Span]) -> list[Span]:
        self.scored_frames += len(spans)
        return [smoothed for span in spans for smoothed in self._smoother.push(span)]

    def _report(self, spans: list[Span]) -> list[Event]:
        events = [event for span in spans for event in self._segmenter.push(span)]
        readings = [event for event in events if isinstance(event, Reading)]
        return [*events, *(sighting for reading in readings for sighting in self._tracker.push(reading))]

    def _look(self, pictures: Sequence[Picture]) -> list[Look]:
        looks = []
        for picture, scores in zip(pictures, self._scorer.score(pictures), strict=True):
            size = input_size(picture.size, self._scorer.model.short_side_px)
            pixels = picture.rgb(size) if scores.pixels is None else scores.pixels
            looks.append(look_at(pixels, filtered(scores, self.settings), self.levels.low))
        return looks
