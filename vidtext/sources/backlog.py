"""Reads a stream on its own thread, and drops from it, up to a key frame, when its consumer falls behind."""

import time
from collections import deque
from collections.abc import Iterator
from threading import Condition, Event, Thread
from typing import Generic, NamedTuple, TypeVar

from vidtext.sources.skipping import Skipped

Item = TypeVar("Item")

MOST_LAG_S = 2
MOST_BYTES = 128 * 2**20
FILE_DEPTH = 8
LONGEST_STEP_S, LONGEST_BURST_S = 1, 30
POLL_S = 0.1


class Arrival(NamedTuple, Generic[Item]):
    item: Item
    stamp_s: float | None
    is_key: bool
    nbytes: int


class Backlog(Generic[Item]):
    """A source that is not `live` is made to wait instead.

    HLS arrives seconds at a time, so an item is not late until it would be in a player that began with its burst.
    """

    def __init__(self, arrivals: Iterator[Arrival[Item]], live: bool) -> None:
        self.lag_s, self.arrived_epoch_s = 0.0, time.time()
        self._live, self._changed = live, Condition()
        self._waiting: deque[tuple[Arrival[Item], float, float]] = deque()  # with when it came, and when it is due
        self._bytes, self._closed = 0, False
        self._ending: BaseException | None = None
        self._thread = Thread(target=self._fill, args=[arrivals], name="vidtext-read", daemon=True)
        self._thread.start()

    def take(self, stop: Event) -> Iterator[Item | Skipped | None]:
        """None comes whenever nothing else has for a moment."""
        dropped = 0
        while not stop.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._ending, POLL_S)
                dropped += self._catch_up()
                ending, entry = self._ending, self._pop() if self._waiting else None
            if entry is None and isinstance(ending, StopIteration):
                return
            if entry is None and ending:
                raise ending
            if entry is None or (dropped and not entry.is_key):
                dropped += entry is not None
                yield None
                continue
            if dropped:
                yield Skipped(dropped)
                dropped = 0
            yield entry.item

    def close(self) -> None:
        """Returns once the source may be closed, which a stalled read delays until its own timeout."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def _pop(self) -> Arrival[Item]:
        arrival, came_s, due_s = self._waiting.popleft()
        now_s = time.monotonic()
        self.lag_s, self.arrived_epoch_s = max(0, now_s - due_s), time.time() - (now_s - came_s)
        self._bytes -= arrival.nbytes
        self._changed.notify_all()
        return arrival

    def _catch_up(self) -> int:
        if not self._live or not self._waiting:
            return 0
        if time.monotonic() - self._waiting[0][2] <= MOST_LAG_S and not self._is_full():
            return 0
        keys = [position for position, (arrival, _, _) in enumerate(self._waiting) if arrival.is_key and position]
        count = keys[-1] if keys else len(self._waiting)
        for _ in range(count):
            self._pop()
        return count

    def _is_full(self) -> bool:
        return self._bytes >= MOST_BYTES or (not self._live and len(self._waiting) >= FILE_DEPTH)

    def _fill(self, arrivals: Iterator[Arrival[Item]]) -> None:
        latest_stamp_s, due_s = None, 0.0
        try:
            while not self._closed:
                arrival, came_s = next(arrivals), time.monotonic()
                step_s = 0.0 if arrival.stamp_s is None or latest_stamp_s is None else arrival.stamp_s - latest_stamp_s
                latest_stamp_s = arrival.stamp_s
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or not self._is_full())
                    paced_s = due_s + step_s if self._waiting and abs(step_s) < LONGEST_STEP_S else came_s
                    due_s = min(max(paced_s, came_s), came_s + LONGEST_BURST_S)
                    self._waiting.append((arrival, came_s, due_s))
                    self._bytes += arrival.nbytes
                    self._changed.notify_all()
        except BaseException as ending:  # StopIteration too
            with self._changed:
                self._ending = ending
                self._changed.notify_all()
