"""Keeps up with a live stream, by dropping from it, up to a key frame, when its consumer falls behind."""

import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from threading import Event

from vidtext.sources.prefetch import Reader
from vidtext.sources.skipping import Skipped

MOST_LAG_S = 2
MOST_BYTES = 128 * 2**20
LONGEST_STEP_S, LONGEST_BURST_S = 1, 30


@dataclass
class Pace:
    """Of the item that was last taken: how late it was, and when it came."""

    lag_s: float = 0
    arrived_epoch_s: float | None = None


@dataclass(slots=True)
class Arrival[Item]:
    item: Item
    stamp_s: float | None
    is_key: bool
    nbytes: int
    came_s: float = 0
    due_s: float = 0


class Backlog[Item](Reader[Arrival[Item]]):
    """HLS arrives seconds at a time, so an item is not late until it would be in a player that began with its burst."""

    def __init__(self, arrivals: Generator[Arrival[Item]], pace: Pace) -> None:
        self._pace, self._bytes, self._dropped = pace, 0, 0
        super().__init__(arrivals)

    def items(self, stop: Event) -> Iterator[Item | Skipped | None]:
        """As `take`, with what was dropped counted in its place."""
        for arrival in self.take(stop):
            if arrival and self._dropped:
                yield Skipped(self._dropped, for_overload=True)
                self._dropped = 0
            yield arrival.item if arrival else None

    def _next(self) -> Arrival[Item] | None:
        if self._waiting and (time.monotonic() - self._waiting[0].due_s > MOST_LAG_S or self._is_full()):
            keys = [position for position, arrival in enumerate(self._waiting) if arrival.is_key and position]
            for _ in range(keys[-1] if keys else len(self._waiting)):
                self._drop()
        while self._dropped and self._waiting and not self._waiting[0].is_key:
            self._drop()
        return self._pop() if self._waiting else None

    def _drop(self) -> None:
        self._pop()
        self._dropped += 1

    def _pop(self) -> Arrival[Item]:
        arrival, now_s = self._waiting.popleft(), time.monotonic()
        self._pace.lag_s = max(0, now_s - arrival.due_s)
        self._pace.arrived_epoch_s = time.time() - (now_s - arrival.came_s)
        self._bytes -= arrival.nbytes
        return arrival

    def _add(self, item: Arrival[Item]) -> None:
        item.came_s = item.due_s = time.monotonic()
        if self._waiting:
            latest = self._waiting[-1]
            step_s = 0 if item.stamp_s is None or latest.stamp_s is None else item.stamp_s - latest.stamp_s
            if abs(step_s) < LONGEST_STEP_S:
                item.due_s = min(max(latest.due_s + step_s, item.came_s), item.came_s + LONGEST_BURST_S)
        self._waiting.append(item)
        self._bytes += item.nbytes

    def _is_full(self) -> bool:
        return self._bytes >= MOST_BYTES
