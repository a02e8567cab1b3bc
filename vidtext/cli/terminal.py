"""What a long command needs from its terminal: a progress bar, and a Ctrl-C that loses nothing."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Callable[[float, float | None], None] | None]:
    """Takes seconds of video, done and in all. None where stderr is not a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}"), TimeRemainingColumn(), "left"
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task, started = bar.add_task("", total=None), time.monotonic()

        def show(done_s: float, total_s: float | None) -> None:
            speed = done_s / max(time.monotonic() - started, 1e-3)
            bar.update(task, completed=done_s, total=total_s, description=f"{speed:.0f}x real time")

        yield show


class Interruption:
    """The first SIGINT or SIGTERM sets `stop`. A second one ends the process."""

    def __init__(self) -> None:
        self.stop = Event()
        self.exit_code = 0
        for number in STOP_SIGNALS:
            signal.signal(number, self._handle)

    def _handle(self, number: int, _frame: object) -> None:
        self.exit_code = 128 + number
        self.stop.set()
        signal.signal(number, signal.SIG_DFL)
