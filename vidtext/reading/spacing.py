"""Puts back the spaces that the recogniser leaves out."""

from itertools import pairwise
from statistics import median

from vidtext.reading.paddle import Letter
from vidtext.reading.rows import is_square

SPACE_FROM_CHANCE = 0.15  # it errs far more often by leaving a space out than by adding one
WIDE_FROM = 1.3  # of the usual distance between square letters


def spaced(letters: list[Letter]) -> list[Letter]:
    steps = [b.x - a.x for a, b in pairwise(letters) if is_square(a.text) and is_square(b.text)]
    pitch = median(steps) if len(steps) > 2 else None
    found = letters[:1]
    for a, b in pairwise(letters):
        if " " not in (a.text, b.text) and is_apart(a, b, pitch):
            found.append(Letter(" ", (a.x + b.x) / 2, 1))
        found.append(b)
    return found


def is_apart(a: Letter, b: Letter, pitch: float | None) -> bool:
    if pitch and is_square(a.text) and is_square(b.text) and b.x - a.x >= WIDE_FROM * pitch:
        return True
    return b.space_before >= SPACE_FROM_CHANCE
