"""Decides whether a line is in the next look, and where.

Overlaid text that holds still is matched strictly, letter by letter, because its words may change. Text in motion and
scene text are matched by correlation, or failing that by their predicted place, because their look changes anyway.
"""

from typing import Literal, NamedTuple

import numpy as np

from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.comparer import Likeness, length
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.motion import Shift, shifted
from vidtext.core.tracking.step import Step, View


class Match(NamedTuple):
    """By its `letters`, which may have `ticked` or been `altered` a little, or only by its `place`."""

    by: Literal["letters", "altered", "ticked", "place"]
    shift: Shift = 0  # from the anchor

    @property
    def is_loose(self) -> bool:
        return bool(self.shift) or self.by == "place"


Matches = dict[Followed, Match | None]


def by_letters(shift: Shift) -> Match:
    return Match("letters", shift if abs(shift) >= p.LEAST_SHIFT_PX else 0)


def matches_of(lines: list[Followed], step: Step) -> Matches:
    """Lines in motion go first. Once one has moved, the others are likely to have moved with it."""
    matches, flow = {}, 0j
    followed = (line for line in lines if not line.is_clutter)
    for line in sorted(followed, key=lambda line: (line.is_hidden, not line.is_in_motion)):
        found = matches[line] = match(line, step, 0 if line.is_hidden else flow)
        if found and found.by == "letters" and abs(found.shift) > p.PLAIN_SHIFT_PX and not line.is_hidden:
            flow = found.shift
    return matches


def match(line: Followed, step: Step, flow: Shift) -> Match | None:
    anchor = line.anchor
    if not line.is_in_motion and (step.is_calm(anchor) or is_vouched_for(line, step)):
        return Match("letters")
    guess = line.velocity * (step.now_s - anchor.look.at.time_s) if line.is_in_motion else 0
    may_hold_a_label = abs(flow.real) > abs(flow.imag) and not (line.moving_s or line.is_scenery)
    if flow and abs(flow - guess) > p.NEAR_PX / 2 and not (line.is_fixture or may_hold_a_label):
        shift, correlation = step.locate(anchor, flow, p.NEAR_PX / 2)
        if correlation >= p.CERTAIN_CORRELATION:
            return by_letters(shift)
    if not (line.is_in_motion or line.is_scenery):
        return match_strictly(line, step)
    found = match_loosely(line, step, guess)
    is_trusted = line.is_scenery or line.events["steady"] or (found and found.by != "place")
    return found if is_trusted else match_strictly(line, step)


def is_vouched_for(line: Followed, step: Step) -> bool:
    """A logo or a clock that the detector finds in its place needs comparing only now and then."""
    is_known = line.is_fixture and not line.is_hidden and line.duration_s >= p.TICKS_KNOWN_S
    is_due = step.now_s // p.FIXTURE_CHECK_S != step.before.at.time_s // p.FIXTURE_CHECK_S
    return is_known and not is_due and (step.detects(line.box, 0.6) or step.hints_at(line.box))


def match_loosely(line: Followed, step: Step, guess: Shift) -> Match | None:
    anchor, may_be_scene = line.anchor, line.kind in (None, "scene")
    found = step.locate(anchor, guess, p.NEAR_PX)
    if found.correlation >= p.SURE_CORRELATION:
        return by_letters(found.shift)
    if line.is_hidden and not step.covers(shifted(line.box, guess)):
        return None
    # Bare letters that pass over a busy picture correlate badly, but the comparer sees them.
    expected = found.shift if abs(found.shift - guess) < p.PLAIN_SHIFT_PX else guess
    if not line.is_scenery and guess and has_moved(anchor, expected, step):
        return by_letters(expected)
    if may_be_scene and step.camera and not line.is_hidden:
        guess = step.camera.shift_of(anchor.box)
    wider = step.locate(anchor, guess, p.FAR_PX)
    if wider.correlation >= p.SURE_CORRELATION and step.detects(shifted(line.box, wider.shift), 0.2):
        return by_letters(wider.shift)
    if may_be_scene and step.is_cut:
        return None
    if found.correlation >= p.LEAST_CORRELATION:
        return by_letters(found.shift)
    return Match("place", guess) if step.detects(shifted(line.box, guess), 0.5 if line.is_hidden else 0.3) else None


def has_moved(view: View, shift: Shift, step: Step) -> bool:
    """Most of its letters are there. Those at the ends of a crawl are new."""
    return step.compare(view, shift=shift).same_share >= p.MOVED_SHARE


def match_strictly(line: Followed, step: Step) -> Match | None:
    in_place = step.compare(line.anchor)
    if in_place.is_same:
        return Match("altered" if length(in_place.gained) >= p.GROWN_FROM else "letters")
    if in_place.ink < p.LEAST_INK:
        return match_loosely(line, step, 0)
    if line.is_hidden and not step.covers(line.box):
        return None
    if line.age_s(step) <= p.TYPING_START_S and sheds_crawl(line, in_place, step):
        return Match("letters")
    if moved := match_elsewhere(line, step, in_place):
        return moved
    if is_tick(line, in_place, step):
        return Match("ticked" if in_place.replaced.max() >= p.CRISP_TICK else "altered")
    if in_place.same_share < p.SAME_SHARE:
        return None
    surely_replaced = length(in_place.replaced[in_place.replaced >= p.CRISP_TICK])
    if line.is_fixture and surely_replaced < p.SHIMMER_SHARE * in_place.ink:  # it is translucent, or animated
        return Match("letters")
    if line.anchor.look is not line.latest.look and step.compare(line.latest).is_same:  # it zooms
        line.anchor = line.latest
        return Match("letters")
    return None


def match_elsewhere(line: Followed, step: Step, in_place: Likeness) -> Match | None:
    reach_px = p.NEAR_PX if line.is_hidden else p.FAR_PX
    shift, correlation = step.locate(line.anchor, 0, reach_px)
    if correlation < p.LEAST_CORRELATION / 2 or abs(shift) < p.LEAST_SHIFT_PX:
        return None
    there = step.compare(line.anchor, shift=shift)
    if line.is_typing(step) and line.length >= p.SHORT_LINE:  # from its middle, or it is a crawl, whose ends are new
        box = step.after.fractions(line.box)
        is_centred = abs(box.x0 + box.x1 - 1) < 0.04 and box.x0 > 0.03  # a new word shifts half of such a line
        may_crawl = abs(shift) >= p.NEAR_PX / 2 and not is_centred
        is_found = there.same_share >= p.MOVED_SHARE and (may_crawl or not there.has_changed)
    else:  # or it is a word that the next text repeats
        is_whole = abs(shift) < p.NEAR_PX / 2 or step.detects(shifted(line.box, shift), 0.7)
        is_found = is_whole and there.is_same and there.same_share >= p.WHOLE_SHARE
    return by_letters(shift) if is_found and there.same_share > in_place.same_share else None


def is_tick(line: Followed, change: Likeness, step: Step) -> bool:
    """A clock's last digits change, often. A score's change seldom, but it stands where no subtitle does."""
    keeps_extent = length(change.lost + change.gained) < p.TICK_SLACK * change.length
    if not (change.has_changed and keeps_extent and step.covers(line.box)):
        return False
    if line.is_ticking:
        return True
    box, is_quick = step.after.fractions(line.box), step.now_s - line.changed_s <= p.TICK_S
    is_aside = abs(box.x0 + box.x1 - 1) / 2 > p.ASIDE_FROM or box.y1 < p.TOP_EDGE
    if length(change.replaced) > p.TICK_LENGTH * (1 if is_quick else 0.5):
        return False
    if is_aside and is_quick:
        return change.same_share >= p.SAME_SHARE / 2
    after_change = change.length * (1 - int(change.changed.argmax()) / len(change.changed))
    is_timecode = is_quick and after_change <= p.TICK_LENGTH and line.length <= p.LONGEST_TIMECODE
    return (is_timecode or (is_aside and line.is_fixture)) and length(change.same) >= max(1, change.ink / 2)


def sheds_crawl(line: Followed, change: Likeness, step: Step) -> bool:
    """The detector takes a crawl and the label beside it for one line. If so, the line keeps the part that is still."""
    if line.is_column or length(change.replaced) < p.SHORT_LINE or length(change.same) < 1:
        return False
    box = line.anchor.box
    lead = np.concatenate([[0], np.cumsum(change.same - change.replaced - change.lost)])
    is_on_left = lead.max() >= lead[-1] - lead.min()
    x = box.x0 + box.width * int(lead.argmax() if is_on_left else lead.argmin()) / len(change.same)
    still, rest = (box._replace(x1=x), box._replace(x0=x))[:: 1 if is_on_left else -1]
    if still.width < box.height or rest.width < p.SHORT_LINE * box.height:
        return False
    shift, _ = step.locate(crawl := View(line.anchor.look, rest, False), 0, p.FAR_PX)
    if abs(shift.real) < p.NEAR_PX / 2 or not has_moved(crawl, shift, step):
        return False
    line.set_box(still)
    line.first = line.anchor = View(line.anchor.look, still, False)
    return True
