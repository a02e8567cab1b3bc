"""Hands videos to workers, one each at a time, and replaces a worker that dies."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from threading import Event as Signal
from threading import Thread
from typing import Any, Protocol

import psutil
from loky import ProcessPoolExecutor

from vidtext.batch.job import Outcome, Plan, Scanner, failed
from vidtext.errors import UsageError, VidtextError
from vidtext.locations import without_secrets

FAILED_STARTS = 3  # for each worker, with no success between
POLL_S = 0.1
ENVIRONMENT = {
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # or it takes the memory of one 1080p scan for a leak, and ends the worker
    "OPENBLAS_NUM_THREADS": os.environ.get("OPENBLAS_NUM_THREADS", "1"),  # the other cores are other workers'
}

scanner: Scanner  # set only in a local worker's process, where a pool's calls can reach nothing else


class Worker(Protocol):
    def ready(self) -> Future[Any]:
        """Done once it has started. On a cluster that has lost a node, that may be never."""

    def take(self, video: str) -> Future[Outcome | VidtextError]:
        """Fails if the worker dies."""

    def kill(self) -> None: ...


class LocalWorker:
    """A pool of one, because a death takes a whole pool with it. Loky's needs no `__main__` guard in the caller."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._pool = plan, ProcessPoolExecutor(1, env=ENVIRONMENT)

    def ready(self) -> Future[Any]:
        return self._submit(serve_only, os.getpid(), self._plan)

    def take(self, video: str) -> Future[Outcome | VidtextError]:
        return self._submit(take, video)

    def kill(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _submit(self, *call: object) -> Future[Any]:
        try:
            future: Future[Any] = self._pool.submit(*call)
        except RuntimeError as error:  # it died while idle
            (future := Future()).set_exception(error)
        return future


def serve_only(parent_id: int, plan: Plan) -> None:
    """Leaves Ctrl-C to the parent, and dies with it."""
    global scanner
    scanner = Scanner(plan)

    def watch() -> None:
        # On Windows the parent's id never changes. Elsewhere a parent that nobody has reaped counts as running.
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and os.getppid() == parent_id:
                time.sleep(POLL_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


def take(video: str) -> Outcome | VidtextError:
    return scanner.take(video)


def outcomes(
    videos: Sequence[str], new_worker: Callable[[], Worker], count: int, deadline_s: float, stop: Signal
) -> Generator[tuple[int, Outcome]]:
    """Each with its video's position, as they finish."""
    waiting, retried = deque(range(len(videos))), set[int]()
    busy: dict[Future[Any], tuple[Worker, int | None]] = {}
    idle: list[Worker] = []
    left, failed_starts = len(videos), 0

    def hire() -> None:
        worker = new_worker()
        busy[worker.ready()] = worker, None

    try:
        for _ in range(count):
            hire()
        while left and not stop.is_set():
            for future in wait(busy, POLL_S, FIRST_COMPLETED).done:
                worker, number = busy.pop(future)
                if death := future.exception():
                    worker.kill()
                    if (failed_starts := failed_starts + (number is None)) > FAILED_STARTS * count:
                        raise UsageError(f"the workers do not start: {without_secrets(str(death)).splitlines()[-1]}")
                    hire()
                else:
                    idle.append(worker)
                    failed_starts = 0
                if number is None:
                    continue
                if death and number not in retried:
                    retried.add(number)
                    waiting.appendleft(number)
                    continue
                fate = f"its worker crashed, or made no progress for {deadline_s:g} s, on both tries"
                if isinstance(outcome := failed(videos[number], fate) if death else future.result(), VidtextError):
                    raise outcome
                left -= 1
                yield number, outcome
            while idle and waiting:
                worker, number = idle.pop(), waiting.popleft()
                busy[worker.take(videos[number])] = worker, number
    finally:
        for worker in [*idle, *(worker for worker, _ in busy.values())]:
            worker.kill()
