"""A row for each video of a batch, as CSV, as Parquet and as a page, and a table of all their tracks."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple
from urllib.parse import quote

from vidtext.batch.folder import WORK, Folder
from vidtext.batch.ledger import Ledger
from vidtext.batch.parquet import TrackRow, Tracks, write_parquet
from vidtext.files import replacing

if TYPE_CHECKING:
    from vidtext.core.records.result import Result

Writer = Callable[[BinaryIO], object]


class Row(NamedTuple):
    """A failed video has no figures. `result` is its JSON's name in the folder, and times are seconds."""

    path: str
    status: Literal["complete", "incomplete", "failed"]
    error: str | None = None
    duration: float | None = None
    segments: int | None = None
    tracks: int | None = None
    time_with_text: float | None = None
    text_free_start: float | None = None
    text_free_end: float | None = None
    crop_x0: float | None = None
    crop_y0: float | None = None
    crop_x1: float | None = None
    crop_y1: float | None = None
    timing_precision: float | None = None
    result: str | None = None
    area_with_text: float | None = None
    time_with_overlaid_text: float | None = None
    area_with_overlaid_text: float | None = None
    time_with_scene_text: float | None = None
    area_with_scene_text: float | None = None
    kinds: str | None = None

    @classmethod
    def of(cls, result: Result, name: str) -> Row:
        from vidtext.sinks.table import unread_note

        summary, scanned = result.summary, bool(result.timeline)
        row = cls(result.source.path, result.status, unread_note(result) if result.unread else None, result=name)
        if not scanned:
            return row
        longest = max(summary.text_free_intervals, key=lambda times: times[1] - times[0], default=(None, None))
        x0, y0, x1, y1 = summary.text_free_crop or (None, None, None, None)
        return row._replace(
            duration=result.source.duration,
            segments=len(result.segments),
            tracks=len(result.tracks),
            time_with_text=summary.time_with_text,
            text_free_start=longest[0],
            text_free_end=longest[1],
            crop_x0=x0,
            crop_y0=y0,
            crop_x1=x1,
            crop_y1=y1,
            timing_precision=result.run.timing_precision,
            area_with_text=summary.area_with_text,
            time_with_overlaid_text=summary.time_with_overlaid_text,
            area_with_overlaid_text=summary.area_with_overlaid_text,
            time_with_scene_text=summary.time_with_scene_text,
            area_with_scene_text=summary.area_with_scene_text,
            kinds=None if summary.kinds is None else " ".join(summary.kinds),
        )


class Summaries:
    """The files that speak of a whole run. Make this before the run touches the folder."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._tables, self._page = folder, Ledger(folder, "summary"), Ledger(folder, "index")
        for ledger, endings in (self._tables, [".csv", ".partial.csv", ".parquet"]), (self._page, [".html"]):
            if ledger.is_new:  # 0.2.0 kept no record of these, and cleared its working folder after writing them
                ledger.trust(endings, until_s=None if folder.is_remote else folder.changed_s(WORK))

    def save(self) -> None:
        self._tables.save()
        self._page.save()

    def write(self, rows: Sequence[Row], tracks: Tracks, whole: bool, parquet: bool, page: bool) -> tuple[str, ...]:
        """Gives the files that were kept. A run that was stopped leaves the last whole summary alone."""
        if not whole:
            return self._put(self._tables, {".partial.csv": partial(write_rows, rows)})
        tables = {
            ".csv": partial(write_rows, rows),
            ".partial.csv": None,
            ".parquet": partial(write_parquet, Row, rows) if parquet else None,
            ".tracks.parquet": partial(write_parquet, TrackRow, tracks) if parquet else None,
        }
        pages = {".html": partial(write_page, rows, tracks) if page else None}
        return self._put(self._tables, tables) + self._put(self._page, pages)

    def _put(self, ledger: Ledger, writers: Mapping[str, Writer | None]) -> tuple[str, ...]:
        """None removes a file, which would speak of an earlier run."""
        with self._folder.workshop("summary") as workshop:
            for ending, write in writers.items():
                if write:
                    with replacing(workshop / ending) as file:
                        write(file)
            files = {file.name: file for file in workshop.iterdir()}
            return ledger.publish(files, ledger.places_for(files), {ending: [] for ending in writers}, {})


def write_rows(rows: Sequence[Row], file: BinaryIO) -> None:
    from vidtext.sinks.spreadsheet import write_csv

    write_csv(file, [Row._fields, *rows])


def write_page(rows: Sequence[Row], tracks: Tracks, file: BinaryIO) -> None:
    from vidtext.sinks.report import rendered

    def link(row: Row) -> str:
        return quote(re.sub(r"(\.new)*\.json$", ".html", row.result or ""), errors="surrogateescape")

    numbers = {row.path: number for number, row in enumerate(rows)}
    words = [(numbers[t.path], t.id, t.start, t.kind, t.text) for t in map(TrackRow._make, tracks) if t.text]
    file.write(rendered("index.html", rows=rows, words=words, link=link).encode(errors="replace"))
