"""Scores few frames, and still finds the frame on which text comes, goes or changes.

It samples at a stride and bisects between two samples that differ. It looks back through a buffer and never seeks,
so pipes and live streams get exact edges too. The first and the last frame are always samples.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from vidtext.core.blocks import Mask
from vidtext.core.changes import changed_blocks, restless_blocks
from vidtext.core.frames import Frame, Picture
from vidtext.core.looks import Look
from vidtext.core.settings import TIME_SLACK_S
from vidtext.core.spans import Levels, Span

BUFFER_BYTES = 256 * 2**20


class Sampler:
    def __init__(
        self, score: Callable[[Sequence[Picture]], list[Look]], batch_size: int, stride_s: float, levels: Levels
    ) -> None:
        self._score, self._batch_size, self._stride_s, self._levels = score, batch_size, stride_s, levels
        self._frames: list[Frame] = []
        self._held_bytes = 0
        self._samples: list[int] = []  # positions in `_frames`
        self._known: dict[int, Look] = {}

    def push(self, frame: Frame) -> list[Span]:
        spans = []
        newest = len(self._frames) - 1
        full = self._held_bytes > BUFFER_BYTES
        if not self._frames:
            self._samples = [0]
        elif newest > self._samples[-1]:
            unsampled_s = frame.time_s - self._frames[self._samples[-1] + 1].time_s
            if full or unsampled_s >= self._stride_s - TIME_SLACK_S:
                self._samples.append(newest)
                if full or len(self._samples) > self._batch_size:
                    spans = self._settle()
        self._frames.append(frame)
        self._held_bytes += frame.picture.nbytes
        return spans

    def flush(self) -> list[Span]:
        if not self._frames:
            return []
        if self._samples[-1] < len(self._frames) - 1:
            self._samples.append(len(self._frames) - 1)
        spans = self._settle()
        last, look = self._frames.pop(), self._known.pop(0)
        self._held_bytes = 0
        return [*spans, Span(last.index, last.index, last.time_s, last.time_s + last.duration_s, look.blocks, look)]

    def _settle(self) -> list[Span]:
        """The spans before the newest frame, which is a sample and stays as the start of the next."""
        frames, known = self._frames, self._known
        self._look_at([position for position in self._samples if position not in known])
        gaps = [(a, b) for a, b in pairwise(self._samples) if b - a > 1 and self._hides_edge(a, b, self._changed(a, b))]
        while gaps:
            self._look_at([(a + b) // 2 for a, b in gaps])
            gaps = [half for a, b in gaps for half in self._halves_with_edges(a, (a + b) // 2, b)]
        self._frames, self._samples, self._known = frames[-1:], [0], {0: known[len(frames) - 1]}
        self._held_bytes = frames[-1].picture.nbytes
        return [
            Span(frames[a].index, frames[b - 1].index, frames[a].time_s, frames[b].time_s, known[a].blocks, known[a])
            for a, b in pairwise(sorted(known))
        ]

    def _look_at(self, positions: list[int]) -> None:
        looks = self._score([self._frames[position].picture for position in positions])
        self._known.update(zip(positions, looks, strict=True))

    def _changed(self, a: int, b: int) -> Mask:
        return changed_blocks(self._known[a], self._known[b], self._levels)

    def _hides_edge(self, a: int, b: int, changed: Mask) -> bool:
        return b - a > 1 and (bool(changed.any()) or self._levels.differ(self._known[a].blocks, self._known[b].blocks))

    def _halves_with_edges(self, a: int, middle: int, b: int) -> list[tuple[int, int]]:
        first, second = self._changed(a, middle), self._changed(middle, b)
        settled = ~restless_blocks(first, self._known[middle], second)
        halves = (a, middle, first), (middle, b, second)
        return [(start, end) for start, end, changed in halves if self._hides_edge(start, end, changed & settled)]
