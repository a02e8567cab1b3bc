"""A result for people to read."""

from rich.table import Column, Table

from vidtext.core.blocks import GRIDS
from vidtext.core.events import Segment
from vidtext.core.result import Result

PLACES = (("top left", "top", "top right"), ("left", "centre", "right"), ("bottom left", "bottom", "bottom right"))
MOST_RANGES_NAMED = 3


def clock(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def place(segment: Segment) -> str:
    """Where the middle of the text blocks is, unless they are spread over the picture."""
    finest = max(block.grid for block in segment.blocks)
    rows, cols = zip(*((b.row, b.col) for b in segment.blocks if b.grid == finest), strict=True)
    if max(rows) - min(rows) > GRIDS[-1] // 2:
        return "spread out"
    row, col = (int(3 * (min(cells) + max(cells) + 1) / 2 / finest) for cells in (rows, cols))
    return PLACES[row][col]


def segment_table(result: Result) -> Table:
    numbers = (Column(name, justify="right") for name in ("start", "end", "seconds", "frames", "score"))
    table = Table(*numbers, "where", box=None)
    for s in result.segments:
        frames = f"{s.first_frame}-{s.last_frame}"
        table.add_row(clock(s.start), clock(s.end), f"{s.end - s.start:.2f}", frames, f"{s.score:.2f}", place(s))
    return table


def summary(result: Result, elapsed_s: float) -> str:
    count, text_s = len(result.segments), sum(segment.end - segment.start for segment in result.segments)
    scanned_s = sum(moment.end - moment.start for moment in result.timeline)
    found = f"{count} segment{'s' * (count != 1)}, {text_s:.1f} s of text in the {scanned_s:.1f} s scanned"
    lines = [f"{found}; took {elapsed_s:.1f} s on {result.run.device}"]
    if result.unread:
        ranges = [f"{clock(a)} to {clock(b)}" if a < b else f"{clock(a)} on" for a, b in result.unread]
        more = f" and {len(ranges) - MOST_RANGES_NAMED} more" if len(ranges) > MOST_RANGES_NAMED else ""
        lines.append(f"incomplete: did not read {', '.join(ranges[:MOST_RANGES_NAMED])}{more}")
    return "\n".join(lines)
