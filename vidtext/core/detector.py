"""The engine behind every front end. It owns no thread, clock, file or decoder.

frames -> sampler (looks at a few) -> follower (matches, dates and verifies lines) -> grouper -> tracks
                                                     \\-> readings (block scores) -> segmenter -> segments
"""

import math
from concurrent.futures import Executor

from vidtext.core.looking import Ahead, Looker
from vidtext.core.records.events import Event, Glimpse, Reading, Sighting
from vidtext.core.records.frames import Frame
from vidtext.core.records.looks import Edge, Stride
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings
from vidtext.core.timing.readings import Readings
from vidtext.core.timing.sampler import Sampler
from vidtext.core.timing.segmenter import Segmenter
from vidtext.core.tracking.follower import Follower
from vidtext.core.tracking.grouping import Grouper
from vidtext.errors import UsageError


class Detector:
    """Finds the text in one stream. Push its frames in order, and flush at its end or at any break in it.

    With a `pool` of threads it scores ahead, so its events are the same, but come sooner by the clock and later in
    the stream. With `spare_cores` it searches every sample there, in case that is needed. A `live` one never waits to
    fill a batch. With `glimpses`, it hands out the frames of tracks.
    """

    def __init__(
        self,
        scorer: Scorer,
        settings: Settings | None = None,
        *,
        pool: Executor | None = None,
        spare_cores: bool = False,
        live: bool = False,
        glimpses: bool = False,
    ) -> None:
        settings = settings or Settings()
        threshold = settings.threshold or scorer.model.threshold
        self.settings = settings.resolved(threshold)
        self.scored_frames = 0
        ahead: Ahead = "neither" if not pool else "both" if spare_cores else "the likelier"
        self._looker = Looker(scorer, self.settings, ahead)
        self._sampler = Sampler(self._looker.look_at, 1 if live else scorer.batch_size, settings.stride_s, pool)
        self._follower = Follower(scorer, self.settings, glimpses)
        self._grouper = Grouper(settings.shortest_s)
        self._readings = Readings(threshold)
        self._segmenter = Segmenter(settings.shortest_s, settings.max_gap)
        self._latest: Frame | None = None

    @property
    def on_screen(self) -> list[Sighting]:
        """The tracks that have begun and not ended, as far as they have been seen."""
        return [group.sighting() for group in self._grouper.groups if group.told]

    @property
    def memory(self) -> tuple[object, ...] | None:
        """All that it remembers of the stream, or None while it follows any line.

        Two detectors with the same memory give the same events from then on, wherever each began.
        """
        if self._follower.lines or self._grouper.groups or not (self._readings.is_idle and self._segmenter.is_idle):
            return None
        return self._follower.memory, self._grouper.memory

    def push(self, frame: Frame) -> list[Event]:
        latest_s = self._latest.time_s if self._latest else -math.inf
        if not latest_s <= frame.time_s < math.inf:
            raise UsageError(f"frame {frame.index} at {frame.time_s} s follows one at {latest_s} s: flush first")
        self._latest = frame
        return [event for stride in self._sampler.push(frame) for event in self._step(stride)]

    def flush(self) -> list[Event]:
        """Ends all that is open. The next frame starts afresh, at any time."""
        last, self._latest = self._latest, None
        if not last:
            return []
        events = [event for stride in self._sampler.flush() for event in self._step(stride)]
        self._follower.flush()
        tracks = self._grouper.update(self._follower.lines, last.time_s, is_over=True)
        readings = self._readings.flush(self._follower.lines, Edge.after(last))
        return [*events, *self._segments_of(readings), *self._segmenter.flush(), *self._glimpses(), *tracks]

    def _step(self, stride: Stride) -> list[Event]:
        self.scored_frames += 1
        look = self._follower.push(stride)
        self._looker.were_searched.append(look.is_searched)
        tracks = self._grouper.update(self._follower.lines, look.at.time_s)
        return [*self._segments_of(self._readings.push(look, self._follower.lines)), *self._glimpses(), *tracks]

    def _segments_of(self, readings: list[Reading]) -> list[Event]:
        return [event for reading in readings for event in (reading, *self._segmenter.push(reading))]

    def _glimpses(self) -> list[Glimpse]:
        return [glimpse for line in self._follower.lines for glimpse in line.take_glimpses()]
