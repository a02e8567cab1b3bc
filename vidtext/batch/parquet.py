"""Parquet tables, and the rows of the one that lists every track of a batch."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, BinaryIO, NamedTuple, get_args, get_type_hints

if TYPE_CHECKING:
    from vidtext.core.records.result import Result

ROWS_IN_A_GROUP = 100_000
ARROW_TYPES = {float: "float64", int: "int64", bool: "bool"}  # all else is a string


class TrackRow(NamedTuple):
    """`path` is the video's, as in the summary. The rest is as in a `Track`."""

    path: str
    id: int
    kind: str | None
    start: float
    end: float
    first_frame: int
    last_frame: int
    score: float
    x0: float
    y0: float
    x1: float
    y1: float
    line_height: float | None
    persistent: bool
    moving: bool
    best_time: float
    text: str | None


def track_rows(result: Result) -> list[TrackRow]:
    def row(track: Any) -> TrackRow:
        others = {"path": result.source.path, **track.box._asdict()}
        return TrackRow(*(others[name] if name in others else getattr(track, name) for name in TrackRow._fields))

    return list(map(row, result.tracks))


class Tracks:
    """A batch's tracks, in the order of its videos. They wait in `spool`, as there may be too many for memory."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._offsets: dict[int, int] = {}

    def add(self, video_number: int, rows: Sequence[TrackRow]) -> None:
        self._offsets[video_number] = self._spool.tell()
        self._spool.write(json.dumps(rows).encode() + b"\n")

    def __iter__(self) -> Iterator[Sequence[Any]]:
        for number in sorted(self._offsets):
            self._spool.seek(self._offsets[number])
            yield from json.loads(self._spool.readline())


def write_parquet(row_type: type, rows: Iterable[Sequence[Any]], file: BinaryIO) -> None:
    """The columns' types are those of `row_type`'s fields, so that they are the same whichever cells are empty."""
    import pyarrow
    import pyarrow.parquet

    types = {name: (*get_args(hint), hint)[0] for name, hint in get_type_hints(row_type).items()}
    schema = pyarrow.schema({name: ARROW_TYPES.get(kind, "string") for name, kind in types.items()})
    rest = ([cell.encode(errors="replace") if isinstance(cell, str) else cell for cell in row] for row in rows)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(rest, ROWS_IN_A_GROUP)):
            writer.write_table(pyarrow.table(list(zip(*group, strict=True)), schema=schema))
