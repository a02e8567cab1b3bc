"""The budget that decoding and scoring share."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

MOST_THREADS = 4  # the Python between the calls into libraries cannot feed more


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def working_threads() -> int:
    return min(usable_cores(), MOST_THREADS)


def on_all_cores[Given, Made](make: Callable[[Given], Made], items: Iterable[Given]) -> Iterator[Made]:
    """As `map`. Unlike a pool's own, it takes only a few items ahead."""
    threads, ahead = working_threads(), deque[Future[Made]]()
    with ThreadPoolExecutor(threads, "vidtext-work") as pool:
        for item in items:
            ahead.append(pool.submit(make, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
