"""The live table that a terminal gets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from vidtext.core.records.notices import Status

COLOURS = {"connected": "green", "connecting": "yellow", "failed": "red", "ended": "dim"}


@contextmanager
def board(statuses: Sequence[Status]) -> Iterator[None]:
    def table() -> Table:
        numbers = (Column(name, justify="right") for name in ("frames/s", "lag, s", "dropped"))
        rows = Table(Column("stream", overflow="fold"), "state", *numbers, "text now", box=None)
        for s in statuses:
            state = Text(f"{s.state}: {s.error}" if s.error else s.state, COLOURS[s.state])
            text = ("yes" if s.has_text else "no") if s.state == "connected" else "unknown"
            rows.add_row(Text(s.name), state, f"{s.frame_rate:.1f}", f"{s.lag_s:.2f}", str(s.dropped_frames), text)
        return rows

    with Live(console=Console(stderr=True), get_renderable=table, refresh_per_second=2, redirect_stdout=False):
        yield
