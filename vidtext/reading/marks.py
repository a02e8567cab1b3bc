"""Looks at the ink before and after a line's letters for the marks that the recogniser drops there, or lacks."""

import re
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.boxes import Box
from vidtext.core.records.scoring import Scorer
from vidtext.reading.ink import LINE_PX, guesses_at
from vidtext.reading.paddle import Letter
from vidtext.reading.rows import Row

# Lengths are in heights of the line.
OUTSIDE, INSIDE = 1.6, 1.6  # of the outermost letter
LETTER_FROM, DOT_BELOW, ON_THE_LINE = 0.3, 0.24, 0.07
NEXT_WITHIN, DASH_WITHIN = 0.3, 0.55


class Ink(NamedTuple):
    """The patches about one letter, whose middle is at x = 0. The baseline is at y = 0, and outward is rightward."""

    patches: list[Box]

    @classmethod
    def about(cls, letter: Letter, outward: int, row: Row, scorer: Scorer) -> Ink:
        height, middle = row.box.height, row.box.x0 + letter.x * row.box.height
        inner, outer = middle - outward * INSIDE * height, middle + outward * OUTSIDE * height
        columns = Box(min(inner, outer), 0, max(inner, outer), 1).slices[1]
        pixels = row.pixels[:, columns]
        own = row.box._replace(x0=min(inner, middle), x1=max(inner, middle)).shifted(-columns.start, 0)
        part = Row(pixels, own._replace(x0=max(0, own.x0), x1=min(pixels.shape[1], own.x1)))
        if part.box.width < height / 4:
            return cls([])
        _, guesses = guesses_at(part, scorer)
        stats = cv2.connectedComponentsWithStats((next(guesses) > 0.5).view(np.uint8))[2][1:, :4] / LINE_PX
        centre = (middle - columns.start) / height
        boxes = [Box(x - centre, y, x + w - centre, y + h) for x, y, w, h in stats.tolist()]
        boxes = [box if outward > 0 else box._replace(x0=-box.x1, x1=-box.x0) for box in boxes]
        bottoms = sorted(box.y1 for box in boxes if box.height >= LETTER_FROM and box.x0 < 0.1)
        return cls(sorted(box.shifted(0, -bottoms[(len(bottoms) - 1) // 2]) for box in boxes) if bottoms else [])

    def beyond(self) -> str:
        """The dots and dashes that follow the letter, outward."""
        letters = [box for box in self.patches if box.height >= LETTER_FROM and box.x0 < 0.1]
        marks, edge = "", max((box.x1 for box in letters), default=9)
        for box in (box for box in self.patches if box.x1 > edge + 0.03):
            is_alone = not any(other is not box and other.x0 < box.x1 and box.x0 < other.x1 for other in self.patches)
            if is_alone and is_dot(box) and abs(box.y1) <= ON_THE_LINE and box.x0 - edge <= NEXT_WITHIN:
                marks += "."
            elif is_alone and is_dash(box) and box.x0 - edge <= DASH_WITHIN and not marks:
                return " -" if box.x0 - edge > 0.17 else "-"
            else:
                break
            edge = box.x1
        return marks

    def has_turned_bang(self, least_drop: float) -> bool:
        """Just outside the letter: a stem that hangs below the line, under a dot."""
        stems = [b for b in self.patches if b.height >= LETTER_FROM and b.width < 0.27 and 0.08 < b.x0 < 0.8]
        return any(
            least_drop < stem.y1 < 0.3 and is_dot(dot) and 0 < stem.y0 - dot.y1 < 0.2 and abs(dot.x0 - stem.x0) < 0.16
            for stem in stems
            for dot in self.patches
        )


def is_dot(box: Box) -> bool:
    short, long = sorted((box.width, box.height))
    return short >= 0.05 and long < min(DOT_BELOW, 1.8 * short)


def is_dash(box: Box) -> bool:
    return box.height < 0.17 and max(0.15, 1.6 * box.height) < box.width < 1.1 and -0.45 < (box.y0 + box.y1) / 2 < -0.15


def with_marks(text: str, letters: list[Letter], row: Row, scorer: Scorer) -> str:
    """`text` is what the `letters` spell, in Latin."""
    words = [letter for letter in letters if letter.text.isalnum()]
    parts = re.fullmatch(r"([\W_]*)(.*?)([\W_]*)", text)
    if not (words and parts):
        return text
    opening, middle, closing = parts.groups()
    first = Ink.about(words[0], -1, row, scorer)
    marks = first.beyond()[::-1]
    if first.has_turned_bang(0.04 if "!" in text else 0.13) and not re.search("[\u00bf(]", opening):
        opening = re.sub(r"[.!|]+$", "", opening) + "\u00a1"
    elif (marks.startswith("..") and set(opening) <= {".", " "}) or ("-" in marks and opening.strip() in ("", "-")):
        opening = marks if "-" in marks else "..."
    if closing in ("", "."):
        dots = Ink.about(words[-1], 1, row, scorer).beyond().count(".")
        closing = "..." if dots > 1 else "." * dots or closing
    return re.sub(r"(?<![\w\u00a1])i(?=[A-Z\u00c0-\u00dd][^.?]*!)", "\u00a1", opening + middle + closing)
