"""CSV: a row for each track, or for each frame."""

import csv
import io
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from vidtext.core.records.events import seconds
from vidtext.core.records.looks import Edge
from vidtext.core.records.result import Result
from vidtext.core.records.tracks import Track
from vidtext.sinks.timecodes import Timecodes
from vidtext.sources.breaks import Unread

Row = Iterable[object]
TRACK_COLUMNS = (
    "id", "start", "end", "first_frame", "last_frame", "score", "x0", "y0", "x1", "y1", "persistent", "moving",
    "best_time", "text", "kind", "timecode_in", "timecode_out",
)  # fmt: skip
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
    yield TRACK_COLUMNS
    yield from rows_of(result, result.chosen_tracks)


def rows_of(result: Result, tracks: Iterable[Track]) -> Iterator[Row]:
    """An unread range gets a row too, so that it cannot pass for a stretch without text."""
    timecodes = Timecodes(result.source)
    rows: list[dict[str, Any]] = [
        {name: getattr(t, name, None) for name in TRACK_COLUMNS} | t.box._asdict() for t in tracks
    ]
    for row in *rows, *({"id": "unread", "start": start, "end": end} for start, end in result.unread):
        row |= {"timecode_in": timecodes.at(row["start"]), "timecode_out": timecodes.at(row["end"])}
        yield [row.get(name) for name in TRACK_COLUMNS]


def frame_rows(result: Result, items: Iterable[Edge | Unread]) -> Iterator[Row]:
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
            moment, is_text = result.timeline[bisect_right(firsts, item.frame) - 1], bisect_right(edges, item.frame) % 2
            basis = "measured" if item.frame in scored else "carried"
            if seconds(item.time_s) < unread_to_s and not is_text:  # a damaged frame can show text, but not its absence
                yield item.frame, seconds(item.time_s), None, None, "unread"
            else:
                yield item.frame, seconds(item.time_s), is_text, moment.score, basis
