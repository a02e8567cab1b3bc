"""A row for each video of a batch, as CSV, as Parquet and as a page."""

import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args, get_type_hints
from urllib.parse import quote

from vidtext.batch.folder import WORK, Folder
from vidtext.batch.ledger import Ledger
from vidtext.files import write_atomically

if TYPE_CHECKING:
    from vidtext.core.records.result import Result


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

    @classmethod
    def of(cls, result: "Result", name: str) -> "Row":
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

    def write(self, rows: Sequence[Row], whole: bool, parquet: bool, page: bool) -> tuple[str, ...]:
        """Gives the files that were kept. A run that was stopped leaves the last whole summary alone."""
        if not whole:
            return self._put(self._tables, {".partial.csv": as_csv(rows)})
        tables = {".csv": as_csv(rows), ".partial.csv": None, ".parquet": as_parquet(rows) if parquet else None}
        return self._put(self._tables, tables) + self._put(self._page, {".html": as_page(rows) if page else None})

    def _put(self, ledger: Ledger, contents: dict[str, bytes | None]) -> tuple[str, ...]:
        """None removes a file, which would speak of an earlier run."""
        with self._folder.workshop("summary") as workshop:
            for ending, data in contents.items():
                if data is not None:
                    write_atomically(workshop / ending, data)
            files = {file.name: file for file in workshop.iterdir()}
            return ledger.publish(files, ledger.places_for(files), {ending: [] for ending in contents}, {})


def as_csv(rows: Sequence[Row]) -> bytes:
    from vidtext.sinks.spreadsheet import write_csv

    write_csv(file := io.BytesIO(), [Row._fields, *rows])
    return file.getvalue()


def as_parquet(rows: Sequence[Row]) -> bytes:
    import pyarrow
    import pyarrow.parquet

    columns = {}
    for (name, hint), cells in zip(get_type_hints(Row).items(), zip(*rows, strict=True), strict=True):
        kind = "float64" if float in get_args(hint) else "int64" if int in get_args(hint) else "string"
        values = [cell.encode(errors="replace") if isinstance(cell, str) else cell for cell in cells]
        columns[name] = pyarrow.array(values, kind)
    pyarrow.parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    return file.getvalue()


def as_page(rows: Sequence[Row]) -> bytes:
    import jinja2

    from vidtext.sinks.table import clock

    def link(row: Row) -> str:
        return quote(re.sub(r"(\.new)*\.json$", ".html", row.result or ""), errors="surrogateescape")

    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)
    return templates.get_template("index.html").render(rows=rows, link=link, clock=clock).encode(errors="replace")
