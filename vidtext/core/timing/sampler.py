"""Scores few frames, and still finds the frame on which text comes, goes or changes.

It samples at a stride and bisects between two samples that differ. It looks back through a buffer and never seeks,
so pipes and live streams get exact edges too. The first and the last frame are always samples.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from vidtext.core.records.blocks import Mask
from vidtext.core.records.frames import Frame, Picture
from vidtext.core.records.looks import Look
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.spans import Levels, Span
from vidtext.core.timing.changes import changed_blocks, restless_blocks

BUFFER_BYTES = 256 * 2**20
AHEAD_BYTES, AHEAD_BATCHES = 32 * 2**20, 6  # one batch more always goes ahead

LookAt = Callable[[Sequence[Picture]], list[Look]]


class Batch(NamedTuple):
    """Its first frame is the last of the batch before, if there is one, and then is not among the `samples`."""

    frames: list[Frame]
    samples: list[int]  # positions in `frames`
    looks: Callable[[], list[Look]]
    nbytes: int


class Sampler:
    """With a `pool`, later samples are scored there while earlier ones are bisected. The spans are the same."""

    def __init__(
        self, look_at: LookAt, batch_size: int, stride_s: float, levels: Levels, pool: Executor | None = None
    ) -> None:
        self._look_at, self._batch_size, self._stride_s = look_at, batch_size, stride_s
        self._levels, self._pool = levels, pool
        self._frames: list[Frame] = []
        self._samples: list[int] = []
        self._held_bytes = 0
        self._ahead: deque[Batch] = deque()
        self._last_look: Look | None = None

    def push(self, frame: Frame) -> list[Span]:
        newest = len(self._frames) - 1
        full = self._held_bytes > BUFFER_BYTES
        if not self._frames:
            self._samples = [0]
        elif newest > self._samples[-1]:
            unsampled_s = frame.time_s - self._frames[self._samples[-1] + 1].time_s
            if full or unsampled_s >= self._stride_s - TIME_SLACK_S:
                self._samples.append(newest)
                if full or len(self._samples) > self._batch_size:
                    self._send_batch()
        self._frames.append(frame)
        self._held_bytes += frame.picture.nbytes
        spans = []
        while self._is_too_far_ahead():
            spans += self._settle(self._ahead.popleft())
        return spans

    def flush(self) -> list[Span]:
        if not self._frames:
            return []
        if self._samples[-1] < len(self._frames) - 1:
            self._samples.append(len(self._frames) - 1)
        self._send_batch()
        spans = [span for _ in range(len(self._ahead)) for span in self._settle(self._ahead.popleft())]
        last, look = self._frames.pop(), self._last_look
        assert look
        self._held_bytes, self._last_look = 0, None
        return [*spans, Span(last.index, last.index, last.time_s, last.time_s + last.duration_s, look.blocks, look)]

    def _send_batch(self) -> None:
        frames, samples = self._frames, self._samples[1:] if self._last_look or self._ahead else self._samples
        work = partial(self._look_at, [frames[position].picture for position in samples])
        looks = self._pool.submit(work).result if self._pool else work
        self._ahead.append(Batch(frames, samples, looks, self._held_bytes))
        self._frames, self._samples, self._held_bytes = frames[-1:], [0], frames[-1].picture.nbytes

    def _is_too_far_ahead(self) -> bool:
        if not self._pool or not self._ahead:
            return bool(self._ahead)
        held_bytes = sum(batch.nbytes for batch in self._ahead)
        return (
            len(self._ahead) > AHEAD_BATCHES
            or held_bytes - self._ahead[0].nbytes > AHEAD_BYTES
            or held_bytes > BUFFER_BYTES
        )

    def _settle(self, batch: Batch) -> list[Span]:
        """The spans before the batch's last frame, with which the next batch starts."""
        frames, known = batch.frames, {0: self._last_look} if self._last_look else {}
        known.update(zip(batch.samples, batch.looks(), strict=True))
        gaps = [(a, b) for a, b in pairwise(known) if b - a > 1]
        gaps = [(a, b) for a, b in gaps if self._differ(known[a], known[b], self._changed(known[a], known[b]))]
        while gaps:
            middles = [(a + b) // 2 for a, b in gaps]
            known.update(zip(middles, self._look_at([frames[middle].picture for middle in middles]), strict=True))
            gaps = [half for a, b in gaps for half in self._halves_with_edges(known, a, (a + b) // 2, b)]
        self._last_look = known[len(frames) - 1]
        return [span_of(frames[a], frames[b], known[a]) for a, b in pairwise(sorted(known))]

    def _changed(self, before: Look, after: Look) -> Mask:
        return changed_blocks(before, after, self._levels)

    def _differ(self, before: Look, after: Look, changed: Mask) -> bool:
        return bool(changed.any()) or self._levels.differ(before.blocks, after.blocks)

    def _halves_with_edges(self, known: dict[int, Look], a: int, middle: int, b: int) -> list[tuple[int, int]]:
        if b - a == 2:
            return []
        first, second = self._changed(known[a], known[middle]), self._changed(known[middle], known[b])
        settled = ~restless_blocks(first, known[middle], second)
        return [
            (start, end)
            for start, end, changed in [(a, middle, first), (middle, b, second)]
            if end - start > 1 and self._differ(known[start], known[end], changed & settled)
        ]


def span_of(first: Frame, following: Frame, look: Look) -> Span:
    """Frames that a source left out belong to the span before them."""
    return Span(first.index, max(first.index, following.index - 1), first.time_s, following.time_s, look.blocks, look)
