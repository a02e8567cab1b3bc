"""Decides whether a line is in the next look, and where.

Overlaid text that holds still is matched strictly, letter by letter, because its words may change. Text in motion and
scene text are matched by correlation, or failing that by their predicted place, because their look changes anyway.
"""

from typing import Literal, NamedTuple

import numpy as np

from vidtext.core.records.boxes import Box
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.comparer import Likeness, length
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.motion import Shift, locate, shifted
from vidtext.core.tracking.step import Step, View

LEAST_SHIFT_PX = 0.5
LEAST_INK = 0.4  # the comparer sees no less in anything that it can judge


class Match(NamedTuple):
    """By its `letters`, which may have `grown` or `ticked`, or only by its `place`. `shift` is from the anchor."""

    by: Literal["letters", "grown", "ticked", "place"]
    shift: Shift = 0


def match(line: Followed, step: Step, flow: Shift) -> Match | None:
    """`flow` is the velocity of other lines, which a new one is likely to share."""
    since_s = step.now_s - line.anchor.look.at.time_s
    if line.is_in_motion:
        return match_loosely(line, step, line.velocity * since_s)
    if step.is_calm(line.anchor):
        return Match("letters")
    if flow and line.arrival:
        found = locate(line.anchor.box, line.anchor.look, step.after, flow * since_s, p.NEAR_PX)
        if found.correlation > 0.85 and abs(found.shift) > 2:
            return Match("letters", found.shift)
    if line.kind == "scene" or (not line.kind and (line.overlay_odds or 0) < -2):
        return match_loosely(line, step, 0)
    return match_strictly(line, step)


def match_loosely(line: Followed, step: Step, guess: Shift) -> Match | None:
    anchor, may_be_scene = line.anchor, line.kind in (None, "scene")
    found = locate(anchor.box, anchor.look, step.after, guess, p.NEAR_PX)
    if found.correlation >= p.SURE_CORRELATION:
        return by_letters(found.shift)
    # Bare letters that pass over a busy picture correlate badly, but the comparer sees them.
    expected = found.shift if abs(found.shift - guess) < 1.5 else guess
    if guess and line.kind != "scene" and has_moved(anchor, expected, step):
        return by_letters(expected)
    if may_be_scene and step.camera and not line.is_hidden:
        guess = step.camera.shift_of(anchor.box)
    wider = locate(anchor.box, anchor.look, step.after, guess, p.FAR_PX)
    if wider.correlation >= p.SURE_CORRELATION and is_detected(shifted(line.box, wider.shift), step, 0.2):
        return by_letters(wider.shift)
    if may_be_scene and step.is_cut:
        return None
    if found.correlation >= p.LEAST_CORRELATION:
        return by_letters(found.shift)
    is_in_place = is_detected(shifted(line.box, guess), step, 0.5 if line.is_hidden else 0.3)
    return Match("place", guess) if is_in_place else None


def by_letters(shift: Shift) -> Match:
    return Match("letters", shift if abs(shift) >= LEAST_SHIFT_PX else 0)


def has_moved(view: View, shift: Shift, step: Step) -> bool:
    """Most of its letters are there. Those at the ends of a crawl, or of a line typed from its middle, are new."""
    return step.compare(view, shift=shift).same_share >= p.MOVED_SHARE


def match_strictly(line: Followed, step: Step) -> Match | None:
    anchor, in_place = line.anchor, step.compare(line.anchor)
    if in_place.is_same:
        return Match("grown" if length(in_place.gained) >= p.GROWN_FROM else "letters")
    if in_place.ink < LEAST_INK:
        return match_loosely(line, step, 0)
    if line.is_hidden and not is_detected(line.box, step, 0.1):
        return None
    if line.arrival and is_half_crawl(line, in_place, step):
        return Match("letters")
    if moved := match_elsewhere(line, step, in_place):
        return moved
    if is_tick(line, in_place, step):
        return Match("ticked")
    if in_place.same_share < p.SAME_SHARE:
        return None
    if line.is_fixture:  # translucent, or animated
        return Match("letters")
    if anchor.look is not line.latest.look and step.compare(line.latest).is_same:  # it zooms
        line.anchor = line.latest
        return Match("letters")
    return None


def match_elsewhere(line: Followed, step: Step, in_place: Likeness) -> Match | None:
    found = locate(line.anchor.box, line.anchor.look, step.after, 0, p.FAR_PX)
    if found.correlation < p.LEAST_CORRELATION / 2 or abs(found.shift) < LEAST_SHIFT_PX:
        return None
    there = step.compare(line.anchor, shift=found.shift)
    if there.same_share <= in_place.same_share:
        return None
    if is_typing(line, step):
        return Match("letters", found.shift) if there.same_share >= p.MOVED_SHARE else None
    return Match("letters", found.shift) if there.is_same and there.same_share >= 0.8 else None


def is_typing(line: Followed, step: Step) -> bool:
    return step.now_s - line.changed_s <= p.TYPING_PAUSE_S


def is_tick(line: Followed, change: Likeness, step: Step) -> bool:
    """A clock's last digits change, often. A score's change seldom, but it stands where no subtitle does."""
    if not (change.has_changed and is_detected(line.box, step, 0.4)):
        return False
    if line.events["ticked"] >= p.TICKS_OF_A_CLOCK:
        return change.same_share > 0.15 or is_detected(line.box, step, 0.7)
    box, is_quick = step.after.fractions(line.box), step.now_s - line.changed_s <= p.TICK_S
    is_aside = abs(box.x0 + box.x1 - 1) > 0.25 or box.y1 < 0.15
    if length(change.replaced) > p.TICK_LENGTH * (1 if is_quick else 0.5):
        return False
    if is_aside and is_quick:
        return change.same_share >= 0.3 and is_detected(line.box, step, 0.6)
    is_at_the_end = len(change.replaced) - np.flatnonzero(change.replaced > 0.6)[0] <= 10
    is_likely = is_at_the_end if is_quick else is_aside and line.is_fixture
    return bool(is_likely and change.same_share >= 0.5 and length(change.same) >= 1)


def is_half_crawl(line: Followed, change: Likeness, step: Step) -> bool:
    """The detector takes a crawl and the label beside it for one line. If so, the line keeps the part that is still."""
    changed = np.flatnonzero(change.replaced > 0.6)
    if line.is_column or len(changed) < 8 or length(change.same) < 1.5:
        return False
    box, columns = line.anchor.box, len(change.same)
    lead = np.concatenate([[0], np.cumsum(change.same - change.replaced - change.lost)])
    on_left = lead.max() >= lead[-1] - lead.min()
    x = box.x0 + box.width * int(lead.argmax() if on_left else lead.argmin()) / columns
    still, rest = (box._replace(x1=x), box._replace(x0=x))[:: 1 if on_left else -1]
    if min(still.width, rest.width / 2) < 1.5 * box.height:
        return False
    found = locate(rest, line.anchor.look, step.after, 0, p.FAR_PX)
    if abs(found.shift.real) < 3 or not has_moved(View(line.anchor.look, rest, False), found.shift, step):
        return False
    line.set_box(still)
    line.anchor = View(line.anchor.look, still, False)
    return True


def is_detected(box: Box, step: Step, least_iou: float) -> bool:
    return any(box.overlap(found.box) and box.iou(found.box) >= least_iou for found in step.after.lines)
