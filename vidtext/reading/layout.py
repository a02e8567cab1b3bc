"""Puts a track's lines in reading order."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vidtext.core.records.boxes import Box
from vidtext.reading.lines import Line
from vidtext.reading.samples import thickness
from vidtext.reading.spelling import ITEM_GAP

FURIGANA_BELOW = 0.75  # of the height of the line that they explain
KANA = re.compile("[\u3041-\u30ff\\s]")
KANJI = re.compile("[\u4e00-\u9fff]")
BETWEEN_ITEMS = re.compile(r"\s*[•●■◆▪►▶★]+\s*|\s+[|·]\s+|\s*\+\+\++\s*|\s*\n\s*")
NEARBY = 12  # lines


class Placed(NamedTuple):
    box: Box
    line: Line
    glimpses: int


def arranged(lines: Sequence[Placed]) -> list[str]:
    """Rows from the top, each with all that is level with it, and then columns from the right."""
    lines = sorted((as_read(placed) for placed in lines if placed.line.text), key=lambda placed: placed.box.y0)
    kept = [
        placed
        for n, placed in enumerate(lines)
        if not any(gives_way(placed, other) for other in lines[max(0, n - NEARBY) : n + NEARBY] if other is not placed)
    ]
    turned = [p._replace(box=Box(p.box.y0, -p.box.x1, p.box.y1, -p.box.x0)) for p in kept if p.line.is_column]
    return [*rows_of([placed for placed in kept if not placed.line.is_column]), *rows_of(turned)]


def as_read(placed: Placed) -> Placed:
    """With a box that takes in any letters that were found beyond it."""
    box, line = placed.box, placed.line
    before, after = (max(0, 0.4 - blank) * thickness(box) * (blank < 0) for blank in (line.lead, line.trail))
    if line.is_column:
        return placed._replace(box=box._replace(y0=box.y0 - before, y1=box.y1 + after))
    return placed._replace(box=box._replace(x0=box.x0 - before, x1=box.x1 + after))


def rows_of(lines: list[Placed]) -> list[str]:
    rows: list[list[Placed]] = []
    for placed in sorted(lines, key=lambda placed: placed.box.y0 + placed.box.y1):
        if not (rows and is_level(placed.box, rows[-1][0].box)):
            rows.append([])
        rows[-1].append(placed)
    return [
        " ".join(p.line.text for p in sorted(row, key=lambda p: p.box.x0, reverse=runs_leftward(row))) for row in rows
    ]


def is_level(a: Box, b: Box) -> bool:
    return min(a.y1, b.y1) - max(a.y0, b.y0) > 0.5 * min(a.height, b.height)


def runs_leftward(row: list[Placed]) -> bool:
    return any(placed.line.script and placed.line.script.runs_leftward for placed in row)


def gives_way(placed: Placed, other: Placed) -> bool:
    """To the line that it explains, or to a better view of the same place."""
    if is_furigana(placed, other):
        return True

    def worth(of: Placed) -> tuple[float, Box]:
        return len(of.line.text) * of.line.confidence**4 * min(of.glimpses, 3), of.box

    return placed.box.overlap(other.box) > 0.6 and worth(other) > worth(placed) and not is_furigana(other, placed)


def is_furigana(small: Placed, large: Placed) -> bool:
    size, text = thickness(large.box), small.line.text
    if thickness(small.box) > FURIGANA_BELOW * size or not KANJI.search(large.line.text):
        return False
    beside = large.box.shifted(0.6 * size, 0) if large.line.is_column else large.box.shifted(0, -0.6 * size)
    return len(KANA.findall(text)) >= 0.6 * len(text) and small.box.overlap(beside) > 0.4


def joined(before: Line | None, piece: Line) -> str:
    """A piece of a crawl, with what belongs between it and the one before."""
    if not (before and before.text and piece.text) or before.trail + piece.lead > ITEM_GAP:
        return f"\n{piece.text}"
    is_cut_at_a_space = piece.script and piece.script.models and piece.script.name != "thai"  # Tesseract drops it
    return f" {piece.text}" if is_cut_at_a_space else piece.text


def items_of(crawl: str) -> list[str]:
    """Each once, though the crawl goes round. The first and the last may be only parts of ones that are seen whole."""
    items = [item for item in dict.fromkeys(BETWEEN_ITEMS.split(re.sub(" +", " ", crawl).strip())) if len(item) > 1]
    if len(items) > 1 and any(item.startswith(items[-1][:-1]) for item in items[:-1]):
        items.pop()
    return items[1:] if items and any(item.endswith(items[0][1:]) for item in items[1:]) else items


def commonest(lines: Sequence[Line]) -> Line:
    """A line with the script and the slant that most of the letters have."""
    votes: Counter[Line] = Counter()
    for line in lines:
        votes[Line(script=line.script, is_italic=line.is_italic)] += len(line.text) + 0.1 * bool(line.script)  # type: ignore[assignment]
    return max(votes, key=votes.__getitem__, default=Line())
