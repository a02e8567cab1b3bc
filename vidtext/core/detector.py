"""The engine behind every front end. It owns no thread, clock, file or decoder.

frames -> sampler (calls the scorer) -> spans of block scores -> smoother -> segmenter -> events
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from vidtext.core.blocks import Floats, reduce_blocks
from vidtext.core.events import Event
from vidtext.core.frames import Frame, Picture
from vidtext.core.sampler import Sampler
from vidtext.core.scoring import Scorer, Scores
from vidtext.core.segmenter import Segmenter
from vidtext.core.settings import Settings
from vidtext.core.smoother import Smoother
from vidtext.core.spans import Levels, Span
from vidtext.errors import UsageError


class Detector:
    """Finds the text in one stream. Push its frames in order, and flush at its end or at any break in it."""

    def __init__(self, scorer: Scorer, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        self.levels = Levels(settings.threshold or scorer.model.threshold)
        self.settings = settings.resolved(self.levels.high)
        self.scored_frames = 0
        self._scorer = scorer
        self._sampler = Sampler(self._score, scorer.batch_size, settings.stride_s, self.levels)
        self._smoother = Smoother(settings.stride_s / 2)
        self._segmenter = Segmenter(self.levels, settings.shortest_s, settings.max_gap)
        self._latest_s = -math.inf

    def push(self, frame: Frame) -> list[Event]:
        if not self._latest_s <= frame.time_s < math.inf:
            raise UsageError(f"frame {frame.index} at {frame.time_s} s follows one at {self._latest_s} s: flush first")
        self._latest_s = frame.time_s
        return self._segment(self._smooth(self._sampler.push(frame)))

    def flush(self) -> list[Event]:
        """Ends any open segment. The next frame starts afresh, at any time."""
        self._latest_s = -math.inf
        return self._segment(self._smooth(self._sampler.flush()) + self._smoother.flush()) + self._segmenter.flush()

    def _smooth(self, spans: list[Span]) -> list[Span]:
        return [smoothed for span in spans for smoothed in self._smoother.push(span)]

    def _segment(self, spans: list[Span]) -> list[Event]:
        return [event for span in spans for event in self._segmenter.push(span)]

    def _score(self, pictures: Sequence[Picture]) -> list[Floats]:
        self.scored_frames += len(pictures)
        least_height = self.settings.min_text_height
        return [tall_blocks(s, least_height) if least_height else s.blocks for s in self._scorer.score(pictures)]


def tall_blocks(scores: Scores, least_height: float) -> Floats:
    """The block scores, with 0 for blocks whose text is, on average, lower than `least_height`."""
    ink = cv2.resize(scores.text_map, scores.line_height.shape[::-1], interpolation=cv2.INTER_AREA) ** 2
    # One cell's estimate is noisy, so each takes the mean of the text around it.
    height = cv2.blur(ink * scores.line_height, (9, 3)) / (cv2.blur(ink, (9, 3)) + 1e-9)
    tall_ink, all_ink = reduce_blocks(ink * (height >= least_height), np.max), reduce_blocks(ink, np.max)
    return np.where(tall_ink >= all_ink / 2, scores.blocks, np.float32(0))
