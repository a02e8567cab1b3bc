"""The live table that a terminal gets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from vidtext.core.records.notices import Status

COLOURS = {"connected": "green", "connecting": "yellow", "failed": "red", "ended": "dim"}


def text_now(status: Status) -> str:
    counts = [kind if count == 1 else f"{kind} x{count}" for kind, count in sorted(status.kinds.items())]
    return ", ".join(counts or ["none"]) if status.state == "connected" else "unknown"


@contextmanager
def board(statuses: Sequence[Status]) -> Iterator[None]:
    def table() -> Table:
        numbers = (Column(name, justify="right") for name in ("frames/s", "lag, s", "dropped"))
        rows = Table(Column("stream", overflow="fold"), "state", *numbers, "text now", "alerts", box=None)
        for s in statuses:
            state = Text(f"{s.state}: {s.error}" if s.error else s.state, COLOURS[s.state])
            figures = f"{s.frame_rate:.1f}", f"{s.lag_s:.2f}", str(s.dropped_frames)
            alerts = Text(", ".join(f"{cause.alert} {cause.event}" for a in s.alerts if (cause := a.cause)), "red")
            rows.add_row(Text(s.name), state, *figures, text_now(s), alerts)
        return rows

    with Live(console=Console(stderr=True), get_renderable=table, refresh_per_second=2, redirect_stdout=False):
        yield
