"""Decides whether a look can do without the finder: if every line is plainly still there, and nothing else has come."""

import cv2
import numpy as np

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import CELL_PX
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.matching import Match, Matches, matches_of
from vidtext.core.tracking.motion import shifted
from vidtext.core.tracking.step import Step

NEARBY = np.ones((3, 3), np.uint8)


def matches_without_search(lines: list[Followed], step: Step, threshold: float) -> Matches | None:
    """None if it cannot."""
    if any(is_unsettled(line, step, threshold) for line in lines):
        return None
    matches = matches_of(lines, step)
    if not all(is_as_before(line, found) for line, found in matches.items() if line.is_confirmed):
        return None
    known = [shifted(line.box, found.shift) for line, found in matches.items() if found]
    return None if has_news(step, known) else matches


def is_unsettled(line: Followed, step: Step, threshold: float) -> bool:
    """It is nearly taken for text, or its words may be growing by less than the scout would notice."""
    if line.is_confirmed:
        return not line.is_scenery and line.is_typing(step)
    can_wait_a_look = line.is_clutter and step.before.is_searched
    return line.score >= threshold * p.PROMISING_SHARE and not can_wait_a_look


def is_as_before(line: Followed, found: Match | None) -> bool:
    return not found if line.is_hidden else bool(found and found.by == "letters")


def has_news(step: Step, known: list[Box]) -> bool:
    """The scout sees much that is not text, but seldom all of a sudden."""
    was, now = step.before.hints, step.after.hints
    rise = np.where(now >= p.LEAST_HINT, now - cv2.dilate(was, NEARBY), 0)
    for box in known:
        rise[box.scaled(1 / CELL_PX, 1 / CELL_PX).grown(1, 1).slices] = 0
    return bool(cv2.blur(rise, (3, 1)).max() >= p.NEWS_FROM)
