"""Turns confirmed lines back into block scores for every frame. A frame waits for the first verdicts on its lines."""

from collections import deque
from itertools import pairwise

import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.events import Reading, Span
from vidtext.core.records.looks import Edge, Look
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.parameters import VERIFY_AFTER_S


class Readings:
    def __init__(self, threshold: float) -> None:
        self._highest_without_text = np.float32(0.95 * threshold)
        self._looks: deque[tuple[Edge, Floats]] = deque()
        self._lines: dict[Followed, None] = {}

    @property
    def is_idle(self) -> bool:
        return len(self._looks) == 1 and not self._lines

    def push(self, look: Look, lines: list[Followed]) -> list[Reading]:
        doubt = max((line.score for line in lines if not line.is_confirmed and not line.has_ended), default=0)
        ceiling = min(self._highest_without_text, max(np.float32(doubt), self._highest_without_text / 2))
        self._looks.append((look.at, np.minimum(look.blocks, ceiling)))
        young = (line.arrival for line in lines if line.arrival)
        waiting = [step.before.at for step in young if look.at.time_s - step.now_s < VERIFY_AFTER_S]
        return self._release(lines, min(waiting, default=look.at))

    def flush(self, lines: list[Followed], end: Edge) -> list[Reading]:
        self._looks.append((end, np.zeros(0, np.float32)))
        readings = self._release(lines, end)
        self._looks.clear()
        self._lines.clear()
        return readings

    def _release(self, lines: list[Followed], until: Edge) -> list[Reading]:
        self._lines |= dict.fromkeys(line for line in lines if line.is_confirmed)
        readings = []
        while len(self._looks) > 1 and self._looks[1][0].frame <= until.frame:
            (start, scores), (end, _) = self._looks.popleft(), self._looks[0]
            inner = {edge.frame: edge for line in self._lines for edge in (line.begin, line.finish, line.away[1])}
            edges = [start, *(inner[frame] for frame in sorted(inner) if start.frame < frame < end.frame), end]
            readings += [self._reading(a, b, scores, a is start) for a, b in pairwise(edges)]
        self._lines = {line: None for line in self._lines if line.finish.frame > until.frame}
        return readings

    def _reading(self, start: Edge, end: Edge, scores: Floats, scored: bool) -> Reading:
        shown = [line for line in self._lines if line.is_shown_at(start.frame)]
        text = np.max([np.zeros_like(scores), *(line.blocks for line in shown)], axis=0)
        span = Span(
            start.frame, max(start.frame, end.frame - 1), start.time_s, end.time_s, np.maximum(scores, text), scored
        )
        return Reading(span, text > 0, tuple(line.region_at(start.time_s) for line in shown))
