"""Reads ahead on a thread, so that decoding goes on during scoring and a stalled input can still be left."""

from collections.abc import Generator
from contextlib import closing, suppress
from queue import Empty, Queue
from threading import Event, Thread
from typing import TypeVar

Item = TypeVar("Item")

DEPTH = 10
POLL_S = 0.1


def prefetch(items: Generator[Item], stop: Event, depth: int = DEPTH) -> Generator[Item]:
    """Yields `items` until they end or `stop` is set."""
    queue: Queue[Item | BaseException] = Queue(depth)
    abandoned = Event()

    def fill() -> None:
        try:
            with closing(items):
                while not abandoned.is_set():
                    queue.put(next(items))
        except BaseException as ending:  # StopIteration too
            queue.put(ending)

    thread = Thread(target=fill, name="vidtext-decode", daemon=True)
    thread.start()
    try:
        while not stop.is_set():
            try:
                item = queue.get(timeout=POLL_S)
            except Empty:
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        abandoned.set()
        with suppress(Empty):
            while True:
                queue.get_nowait()
        thread.join(timeout=1)  # a stalled read cannot be broken off; the thread closes the input when it returns
