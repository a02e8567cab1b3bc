"""What a long command needs from its terminal: a progress bar, and a Ctrl-C that loses nothing."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def progress_display(wanted: bool = True) -> Iterator[Callable[[float, float | None, str], None] | None]:
    """Takes what is done, what there is in all, and words to show. None where stderr is not a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}"), TimeRemainingColumn(), "left"
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, words: bar.update(task, completed=done, total=total, description=words)


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Callable[[float, float | None], None] | None]:
    """Takes seconds of video, done and in all."""
    started = time.monotonic() - 1e-3
    with progress_display(wanted) as show:
        yield show and (lambda done, total: show(done, total, f"{done / (time.monotonic() - started):.0f}x real time"))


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
