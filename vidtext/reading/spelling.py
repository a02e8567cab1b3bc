"""Mends the slips that the recogniser is prone to: lost spaces, lost dots, and I for l."""

import re
import unicodedata
from itertools import pairwise
from statistics import median

from vidtext.reading.paddle import Letter

# The chance from which a space is there. It errs far more often by leaving one out than by adding one.
BETWEEN_LETTERS, AFTER_A_SENTENCE, BETWEEN_SQUARES = 0.15, 0.01, 0.0015
WIDE_FROM = 1.33  # of the usual distance between square letters
FAR_FROM = 1.6  # line heights
DOUBTFUL_BELOW = 0.97
LONG_VOWEL = "\u30fc"  # a thin stroke, which leaves what looks like a space
ITEM_GAP = 2.2  # line heights between the middles of two letters


def is_square(letter: str) -> bool:
    """Chinese and Japanese letters, which stand on a fixed pitch."""
    return unicodedata.east_asian_width(letter[0]) == "W" and unicodedata.category(letter[0]) in ("Lo", "Lm")


def spaced(letters: list[Letter]) -> list[Letter]:
    steps = [b.x - a.x for a, b in pairwise(letters) if is_square(a.text) and is_square(b.text)]
    pitch = median(steps) if len(steps) > 2 else 0
    found = letters[:1]
    for a, b in pairwise(letters):
        if " " not in (a.text, b.text) and is_apart(a, b, pitch):
            found.append(Letter(" ", (a.x + b.x) / 2, 1))
        found.append(b)
    return found


def is_apart(a: Letter, b: Letter, pitch: float) -> bool:
    if b.x - a.x > max(FAR_FROM, WIDE_FROM * pitch):
        return True
    if is_square(a.text) and is_square(b.text) and a.text != LONG_VOWEL:
        step = b.x - a.x
        return 0 < WIDE_FROM * pitch < step or b.space_before >= BETWEEN_SQUARES * (1 if step > 1.1 * pitch else 10)
    ends_a_sentence = (a.text in "?!," and b.text.islower()) or (a.text in "?!,." and b.text.isupper())
    return b.space_before >= (AFTER_A_SENTENCE if ends_a_sentence else BETWEEN_LETTERS)


def parted(letters: list[Letter]) -> list[Letter]:
    """With a new row wherever one item of a crawl is far from the next."""
    marks = [letter for letter in letters if letter.text != " "]
    breaks = [Letter("\n", (a.x + b.x) / 2, 1) for a, b in pairwise(marks) if b.x - a.x > ITEM_GAP]
    return sorted([*letters, *breaks], key=lambda letter: letter.x)


def respelt(letters: list[Letter]) -> str:
    """In many fonts I and l are one stroke. Where the recogniser doubts, the rest of the word decides."""
    text = "".join(letter.text for letter in letters)
    doubts = [letter.chance < DOUBTFUL_BELOW for letter in letters for _ in letter.text]

    def stroke(found: re.Match[str]) -> str:
        before, after = text[: found.start()], text[found.end() :]
        head, tail = re.split(r"[\W\d]", before)[-1], re.split(r"[\W\d]", after)[0]
        if not head + tail:
            return found[0] if re.match(r"['\u2019](?!(m|ll|d|ve)\b)", after) or not doubts[found.start()] else "I"
        if head[-1:].islower() and not tail[:1].isupper():
            return "l" if (doubts[found.start()] or tail) and head not in ("Mc", "Mac") else found[0]
        if head and len(tail) > 2 and tail.islower() and doubts[found.start()]:
            return "l"
        is_among_capitals = re.sub("[Il]", "", head + tail).isupper() and "l" not in head + tail
        return "I" if is_among_capitals and (doubts[found.start()] or len(head + tail) > 2) else found[0]

    return re.sub(r"(?<!\.)\.\.(?!\.)", "...", re.sub("[Il]", stroke, text))
