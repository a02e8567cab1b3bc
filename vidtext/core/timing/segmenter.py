"""Turns readings into segments, with gaps joined and blips dropped."""

from dataclasses import dataclass

import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.events import Event, Reading, Segment, Span, TextStart, seconds, text_blocks
from vidtext.core.records.settings import TIME_SLACK_S


@dataclass
class Candidate:
    first: Span
    last: Span
    peaks: Floats
    started: bool = False

    @property
    def score(self) -> float:
        return round(float(self.peaks.max()), 3)

    def start(self) -> TextStart:
        self.started = True
        return TextStart(seconds(self.first.start_s), self.first.first_frame, self.score)

    def segment(self) -> Segment:
        start, end = seconds(self.first.start_s), seconds(self.last.end_s)
        return Segment(start, end, self.first.first_frame, self.last.last_frame, self.score, text_blocks(self.peaks))


class Segmenter:
    def __init__(self, min_duration_s: float, max_gap_s: float) -> None:
        self._min_duration_s, self._max_gap_s = min_duration_s, max_gap_s
        self._reset()

    @property
    def is_idle(self) -> bool:
        return not (self._candidate or self._text_throughout)

    def _reset(self) -> None:
        self._candidate: Candidate | None = None
        self._text_throughout = True

    def push(self, reading: Reading) -> list[Event]:
        if reading.is_text.any():
            return self._extend(reading)
        self._text_throughout = False
        if self._candidate and reading.span.end_s - self._candidate.last.end_s >= self._max_gap_s - TIME_SLACK_S:
            ended, self._candidate = self._candidate, None
            return [ended.segment()] if ended.started else []
        return []

    def flush(self) -> list[Event]:
        candidate, fills_input = self._candidate, self._text_throughout
        self._reset()
        if candidate and candidate.started:
            return [candidate.segment()]
        return [candidate.start(), candidate.segment()] if candidate and fills_input else []

    def _extend(self, reading: Reading) -> list[Event]:
        candidate = self._candidate = self._candidate or Candidate(reading.span, reading.span, reading.text_scores)
        candidate.last, candidate.peaks = reading.span, np.maximum(candidate.peaks, reading.text_scores)
        long_enough = candidate.last.end_s - candidate.first.start_s >= self._min_duration_s - TIME_SLACK_S
        return [candidate.start()] if long_enough and not candidate.started else []
