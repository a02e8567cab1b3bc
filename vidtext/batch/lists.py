"""Lists of paths, as an editor, a shell or a spreadsheet saves them."""

import csv
import io
import os
import re
from collections.abc import Sequence

from vidtext.errors import DataError
from vidtext.locations import is_url

LIST_SUFFIXES = ".txt", ".csv", ".tsv", ".lst", ".list"
PATH_HEADERS = "path", "paths", "filepath", "file", "filename", "url", "video"  # the first that is there counts
SEPARATORS = "\t;,"
NOT_ENTRIES = "sep=", "```"  # Excel's hint, and the fence around a pasted list
TITLE_ROWS = 10  # a table's header is among this many
ENTRIES_TRIED = 100
VIDEO_SUFFIXES = frozenset(
    ".264 .265 .3g2 .3gp .asf .avi .dif .divx .dv .f4v .flv .gif .gxf .h264 .h265 .hevc .ivf .lxf .m1v .m2t .m2ts .m2v "  # noqa: SIM905
    ".m4v .mj2 .mjpeg .mkv .mod .mov .mp4 .mpe .mpeg .mpg .mts .mxf .nut .ogm .ogv .qt .rm .rmvb .tod .ts .vob .webm "
    ".wmv .wtv .y4m".split()
)


def read_list(data: bytes, name: str) -> list[str]:
    try:
        text = data.decode("utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        entries = cells_of(text, is_table=name.lower().endswith((".csv", ".tsv")))
    except UnicodeError:
        raise DataError(f"{name}: is not UTF-8 text; save it as UTF-8, or as CSV UTF-8") from None
    except (csv.Error, DataError) as error:
        raise DataError(f"{name}: {error}") from None
    if not (entries := [entry.strip() for entry in entries if entry.strip()]):
        raise DataError(f"{name}: lists no path")
    return entries


def cells_of(text: str, is_table: bool) -> list[str]:
    lines = [line.strip(" \r\n") for line in io.StringIO(text, newline=None)]
    lines = [line for line in lines if line.strip(SEPARATORS + ' "') and not line.lower().startswith(NOT_ENTRIES)]
    cells = [unquoted(line.strip().rstrip(SEPARATORS)) for line in lines]
    for number, cell in enumerate(cells[:TITLE_ROWS]):
        if os.path.splitext(cell)[1].lower() in VIDEO_SUFFIXES:  # a header comes before any video
            break
        for separator in SEPARATORS:
            names = [re.sub(r"[\s_]", "", name.lower()) for name in rows_of([lines[number]], separator)[0]]
            if len(names) > 1 and (columns := [names.index(name) for name in PATH_HEADERS if name in names]):
                return column_of(rows_of(lines[number + 1 :], separator), columns[0], len(names))
        if cell.lower() in PATH_HEADERS:
            return cells[number + 1 :]
        if not is_table:
            break
    for separator in SEPARATORS if is_table and lines else ():
        first, *others = rows_of(lines[:1], separator)[0]
        # A comma can be part of a name, but not one that follows a suffix, or in a line that has none.
        if any(others) and (os.path.splitext(first)[1] or not os.path.splitext(cells[0])[1]):
            raise DataError("has several columns, and none is headed path")
    return cells


def rows_of(lines: Sequence[str], separator: str) -> list[list[str]]:
    return list(csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True))


def column_of(rows: list[list[str]], column: int, columns: int) -> list[str]:
    """A bad row is not quoted, since it may hold a piece of a password."""
    for number, row in enumerate(rows, 1):
        if any(row[columns:]) or not "".join(row[column : column + 1]).strip():
            raise DataError(f"row {number} under the header has no path, or more cells than the header")
        if "\n" in row[column]:
            raise DataError(f"a quotation mark is not closed in row {number} under the header")
    return [row[column] for row in rows]


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') and cell.endswith('"') else cell


def located(entries: list[str], list_folder: str) -> list[str]:
    """Relative paths start at the list's folder, or at the working one if more of them are found from there."""

    def at(folder: str, entry: str) -> str:
        if "://" in entry and is_url(entry):
            return entry
        path = os.path.join(folder, entry)
        if "\\" in entry and not os.path.exists(path):  # saved on Windows
            path = os.path.join(folder, entry.replace("\\", "/"))
        return path

    def found_from(folder: str) -> int:
        return sum(os.path.exists(at(folder, entry)) for entry in entries[:ENTRIES_TRIED])

    start = max(list_folder, os.getcwd(), key=found_from)
    return [at(start, entry) for entry in entries]
