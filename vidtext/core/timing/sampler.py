"""Scores one frame in each stride, and hands it on with the frames before it, among which the tracker finds edges.

It never seeks, so pipes and live streams get exact edges too. The first and the last frame are always scored, and so
are those on both sides of a change of size. A frame that repeats the last one that was scored takes over its scores.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from vidtext.core.records.frames import Frame
from vidtext.core.records.looks import Edge, Look, Stride
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.timing.stillness import is_repeat

BUFFER_BYTES = 128 * 2**20  # the tracker holds one stride more
AHEAD_BYTES, AHEAD_BATCHES = 16 * 2**20, 6  # one batch more always goes ahead
SEARCH_EVERY_S = 1  # whatever the scout says

LookAt = Callable[[Sequence[Frame], bool], list[Look]]  # and whether a search is due


def stride_number(time_s: float, stride_s: float) -> int:
    """The last frame with each number is scored: the one on screen at a multiple of the stride.

    So text that lasts a stride holds a scored frame, whatever the frames' durations, and a source can tell which.
    """
    return math.ceil((time_s - TIME_SLACK_S) / stride_s)


class Batch(NamedTuple):
    runs: list[list[Frame]]  # the last frame of each is scored
    looks: Callable[[], list[Look]]
    nbytes: int


class Sampler:
    """With a `pool`, later frames are scored there while earlier ones are tracked. The strides are the same."""

    def __init__(self, look_at: LookAt, batch_size: int, stride_s: float, pool: Executor | None = None) -> None:
        self._look_at, self._batch_size, self._stride_s, self._pool = look_at, batch_size, stride_s, pool
        self._latest: Frame | None = None
        self._run: list[Frame] = []
        self._runs: list[list[Frame]] = []
        self._number = self._run_bytes = self._batch_bytes = 0
        self._ahead: deque[Batch] = deque()
        self._scored: Frame | None = None
        self._due_from_s, self._was_due = -math.inf, True
        self._look: Look

    def push(self, frame: Frame) -> list[Stride]:
        is_new_size = not self._latest or frame.picture.size != self._latest.picture.size
        number = stride_number(frame.time_s, self._stride_s) if self._stride_s else self._number + 1
        if is_new_size or number > self._number or self._run_bytes > BUFFER_BYTES:
            self._close_run()
        self._latest, self._number = frame, number
        self._run.append(frame)
        self._run_bytes += frame.picture.nbytes
        if is_new_size:
            self._due_from_s = -math.inf
            self._close_run()
        strides = []
        while self._is_too_far_ahead():
            strides += self._take_batch()
        return strides

    def flush(self) -> list[Stride]:
        self._latest, self._due_from_s = None, -math.inf
        self._close_run()
        self._send_batch()
        self._scored, self._due_from_s = None, -math.inf
        return [stride for _ in range(len(self._ahead)) for stride in self._take_batch()]

    def _close_run(self) -> None:
        if self._run:
            self._runs.append(self._run)
            self._run, self._run_bytes, self._batch_bytes = [], 0, self._batch_bytes + self._run_bytes
        if len(self._runs) >= self._batch_size or self._batch_bytes > BUFFER_BYTES:
            self._send_batch()

    def _send_batch(self) -> None:
        if self._runs:
            self._ahead.append(Batch(self._runs, self._looks_at([run[-1] for run in self._runs]), self._batch_bytes))
            self._runs, self._batch_bytes = [], 0

    def _looks_at(self, frames: list[Frame]) -> Callable[[], list[Look]]:
        first, is_due = frames[0], frames[-1].time_s >= self._due_from_s
        self._due_from_s = (frames[-1].time_s // SEARCH_EVERY_S + 1) * SEARCH_EVERY_S
        if self._batch_size == 1:  # on a GPU a picture costs less to score than to compare
            if self._scored and (self._was_due or not is_due) and is_repeat(first, self._scored):
                return lambda: [replace(self._look, at=Edge.before(first))]
            self._scored, self._was_due = first, is_due
        work = partial(self._look_at, frames, is_due)
        return self._pool.submit(work).result if self._pool else work

    def _take_batch(self) -> list[Stride]:
        batch = self._ahead.popleft()
        strides = [Stride(run, look) for run, look in zip(batch.runs, batch.looks(), strict=True)]
        self._look = strides[-1].look
        return strides

    def _is_too_far_ahead(self) -> bool:
        if not self._pool or not self._ahead:
            return bool(self._ahead)
        held_bytes = sum(batch.nbytes for batch in self._ahead)
        return (
            len(self._ahead) > AHEAD_BATCHES
            or held_bytes - self._ahead[0].nbytes > AHEAD_BYTES
            or held_bytes > BUFFER_BYTES
        )
