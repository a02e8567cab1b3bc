"""Ends a worker's process when its work stops."""

import faulthandler
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from fsspec.callbacks import Callback

SLOWEST_BYTES_PER_S = 10_000


class Watchdog(Callback):  # type: ignore[misc]
    """Its timer needs no interpreter lock, which a hung decoder may hold. It does nothing unless it is `watching`."""

    def __init__(self, deadline_s: float = math.inf) -> None:
        super().__init__()
        self._deadline_s, self._extra_s, self._fed_s = deadline_s, 0.0, 0.0
        self._nowhere: TextIO | None = None

    def call(self, *_: object, **__: object) -> None:
        """There has been progress."""
        if time.monotonic() - self._fed_s > self._deadline_s / 10:
            self._restart()

    @contextmanager
    def watching(self) -> Iterator[None]:
        with open(os.devnull, "w") as self._nowhere:
            self._restart()
            try:
                yield
            finally:
                faulthandler.cancel_dump_traceback_later()

    @contextmanager
    def moving(self, size_bytes: int) -> Iterator[None]:
        """Allows for a transfer. Object stores' clients report no progress for hundreds of megabytes."""
        self._restart(size_bytes / SLOWEST_BYTES_PER_S)
        try:
            yield
        finally:
            self._restart(0)

    def _restart(self, extra_s: float | None = None) -> None:
        self._fed_s, self._extra_s = time.monotonic(), self._extra_s if extra_s is None else extra_s
        if self._nowhere:
            faulthandler.dump_traceback_later(self._deadline_s * 1.1 + self._extra_s, exit=True, file=self._nowhere)
