"""One reading of a line from several, letter by letter."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

CREDIBLE_FROM = 0.4


def by_wholeness(readings: Sequence[tuple[str, float]]) -> list[tuple[str, float]]:
    """With less confidence in those that are short: one can be very sure of the few letters that it has."""
    longest = max((len(text) for text, confidence in readings if confidence >= CREDIBLE_FROM), default=1)
    return [(text, confidence * min(1, len(text) / (0.8 * longest))) for text, confidence in readings]


def voted(readings: Sequence[tuple[str, float]]) -> str:
    """Each has a weight. All are lined up with the one that is most like the others."""

    def support(text: str) -> float:
        return sum(weight * SequenceMatcher(None, text, other, False).ratio() for other, weight in readings)

    pivot = max((text for text, _ in readings), key=support)
    tallies: list[dict[str, float]] = [defaultdict(float) for _ in range(2 * len(pivot) + 1)]
    for text, weight in readings:
        for tally, choice in zip(tallies, lined_up(pivot, text), strict=True):
            tally[choice] += weight
    return " ".join("".join(max(tally, key=tally.__getitem__) for tally in tallies).split())


def lined_up(pivot: str, text: str) -> list[str]:
    """What `text` has before, and then in place of, each of the pivot's letters, and last what it has after them."""
    places = [""] * (2 * len(pivot) + 1)
    for _, start, end, first, last in SequenceMatcher(None, pivot, text, False).get_opcodes():
        shared = min(end - start, last - first)
        places[2 * start + 1 : 2 * (start + shared) : 2] = text[first : first + shared]
        places[2 * end] += text[first + shared : last]
    return places
