"""A centred median of each block's score, weighted by time. Unlike a mean, it leaves a step where it is."""

from collections import deque

import numpy as np

from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.spans import Span


class Smoother:
    """Removes whatever lasts less than `reach_s`, and so answers up to that much late."""

    def __init__(self, reach_s: float) -> None:
        self._reach_s = reach_s
        self._past: deque[Span] = deque()
        self._waiting: deque[Span] = deque()

    def push(self, span: Span) -> list[Span]:
        self._waiting.append(span)
        ready = []
        while self._waiting and middle_s(self._waiting[0]) + self._reach_s <= span.end_s + TIME_SLACK_S:
            ready.append(self._smooth_next())
        return ready

    def flush(self) -> list[Span]:
        ready = [self._smooth_next() for _ in range(len(self._waiting))]
        self._past.clear()
        return ready

    def _smooth_next(self) -> Span:
        span = self._waiting.popleft()
        self._past.append(span)
        opens_s, closes_s = middle_s(span) - self._reach_s, middle_s(span) + self._reach_s
        while self._past[0].end_s < opens_s:
            self._past.popleft()
        if span.end_s - span.start_s >= self._reach_s:  # it holds half of its own window
            return span
        window = [*self._past, *self._waiting]
        weights = np.array([max(0, min(s.end_s, closes_s) - max(s.start_s, opens_s)) for s in window])
        scores = np.array([s.scores for s in window])
        order = scores.argsort(axis=0)
        halfway = (weights[order].cumsum(axis=0) >= weights.sum() / 2).argmax(axis=0)
        blocks = np.arange(scores.shape[1])
        return span._replace(scores=scores[order[halfway, blocks], blocks])


def middle_s(span: Span) -> float:
    return (span.start_s + span.end_s) / 2
