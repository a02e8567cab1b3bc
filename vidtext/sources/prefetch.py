"""Reads ahead on a thread, so that decoding goes on during scoring and a stalled input can still be left."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from threading import Condition, Event, Thread

DEPTH = 6
POLL_S, STALLED_S = 0.1, 1


class Reader[Item]:
    """The thread waits while the queue is full, and closes `items` when it ends."""

    def __init__(self, items: Generator[Item], depth: int = DEPTH) -> None:
        self._waiting: deque[Item] = deque()
        self._depth, self._changed, self._closed = depth, Condition(), False
        self._ending: BaseException | None = None
        self._thread = Thread(target=self._fill, args=[items], name="vidtext-read", daemon=True)
        self._thread.start()

    def take(self, stop: Event) -> Iterator[Item | None]:
        """Until the items end or `stop` is set. None comes whenever nothing else has for a moment."""
        while not stop.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._ending, POLL_S)
                ending, item = self._ending, self._next()
                self._changed.notify_all()
            if item is None and isinstance(ending, StopIteration):
                return
            if item is None and ending:
                raise ending
            yield item

    def close(self, wait_s: float | None = None) -> None:
        """A stalled read cannot be broken off: it keeps the thread until its own timeout."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(wait_s)

    def _next(self) -> Item | None:
        return self._waiting.popleft() if self._waiting else None

    def _add(self, item: Item) -> None:
        self._waiting.append(item)

    def _is_full(self) -> bool:
        return len(self._waiting) >= self._depth

    def _fill(self, items: Generator[Item]) -> None:
        try:
            with closing(items):
                while not self._closed:
                    item = next(items)
                    with self._changed:
                        self._changed.wait_for(lambda: self._closed or not self._is_full())
                        self._add(item)
                        self._changed.notify_all()
        except BaseException as ending:  # StopIteration too
            with self._changed:
                self._ending = ending
                self._changed.notify_all()


def prefetch[Item](items: Generator[Item], stop: Event, depth: int = DEPTH) -> Generator[Item]:
    """Yields `items` until they end or `stop` is set."""
    reader = Reader(items, depth)
    try:
        yield from (item for item in reader.take(stop) if item is not None)
    finally:
        reader.close(STALLED_S)
