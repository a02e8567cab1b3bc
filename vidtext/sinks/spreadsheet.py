"""CSV: a row for each track, or for each frame."""

import csv
import io
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from vidtext.core.records.events import seconds
from vidtext.core.records.frames import Frame
from vidtext.core.records.result import Result
from vidtext.sources.breaks import Unread

Row = Iterable[object]
FORMULA_SIGNS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def write_csv(file: BinaryIO, rows: Iterable[Row]) -> None:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(inert, row) for row in rows)
    text.detach()


def inert(cell: object) -> object:
    if isinstance(cell, bool):
        return int(cell)
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_SIGNS) else cell


def track_rows(result: Result) -> Iterator[Row]:
    """An unread range gets a row too, so that it cannot pass for a stretch without text."""
    yield "id start end first_frame last_frame score x0 y0 x1 y1 persistent moving best_time text kind".split()  # noqa: SIM905
    for t in result.chosen_tracks:
        yield (
            t.id,
            t.start,
            t.end,
            t.first_frame,
            t.last_frame,
            t.score,
            *t.box,
            t.persistent,
            t.moving,
            t.best_time,
            t.text,
            t.kind,
        )
    for start, end in result.unread:
        yield "unread", start, end, *[None] * 12


def frame_rows(result: Result, items: Iterable[Frame | Unread]) -> Iterator[Row]:
    yield "frame", "time", "text", "score", "basis"
    firsts = [moment.first_frame for moment in result.timeline]
    edges = [edge for segment in result.segments for edge in (segment.first_frame, segment.last_frame + 1)]
    scored = {frame for moment in result.timeline for frame in moment.scored_frames}
    unread_to_s = 0.0
    for item in items:
        if isinstance(item, Unread):
            unread_to_s = item.end_s
            yield None, seconds(item.start_s), None, None, "unread"
        else:
            moment, is_text = result.timeline[bisect_right(firsts, item.index) - 1], bisect_right(edges, item.index) % 2
            basis = "measured" if item.index in scored else "carried"
            if seconds(item.time_s) < unread_to_s and not is_text:  # a damaged frame can show text, but not its absence
                yield item.index, seconds(item.time_s), None, None, "unread"
            else:
                yield item.index, seconds(item.time_s), is_text, moment.score, basis
