"""Each rule of matching by itself. In whole scenes they stand in for each other, so here the evidence is scripted."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from vidtext.core.records.boxes import Box
from vidtext.core.records.looks import Edge, Look
from vidtext.core.tracking.comparer import Likeness
from vidtext.core.tracking.matching import Match, match, matches_of, sheds_crawl
from vidtext.core.tracking.motion import Camera, Located

# A letter is the same, replaced, doubtfully replaced, lost, or not there at all.
BELIEFS = {"s": (1, 0, 0, 0), "r": (0, 1, 0, 0), "d": (0.3, 0.7, 0, 0), "l": (0, 0, 1, 0), " ": (0, 0, 0, 0)}
SAME, GONE = 8 * "s", 8 * "l"
MIDDLE, CORNER = Box(160, 200, 320, 220), Box(10, 10, 170, 30)
SIGN = {"is_scenery": True, "kind": "scene"}
CRAWL = {"is_in_motion": True, "velocity": -100, "kind": "crawl", "events": Counter(steady=3)}


def look_at(time_s):
    return Look(Edge(round(25 * time_s), time_s), np.zeros(84), [], np.zeros((272, 480, 3), np.uint8))


class Line:
    is_in_motion = is_scenery = is_hidden = is_fixture = is_ticking = is_column = is_calm = is_young = False
    is_clutter = False
    kind, box, length, velocity, moving_s, duration_s, changed_s, events = "caption", MIDDLE, 8, 0, 0, 5, 0, Counter()

    def __init__(self, **facts):
        vars(self).update(facts)
        self.anchor = self.latest = SimpleNamespace(box=self.box, look=look_at(5.25), is_calm=self.is_calm)

    def age_s(self, _):
        return 0.25 if self.is_young else 5

    def is_typing(self, _):
        return self.is_young

    def set_box(self, box):
        self.box = box


def step_with(here=GONE, there=GONE, peak=(0, 0), is_detected=False, is_hinted=False, is_cut=False, camera=None):
    """Its letters in place and at any shift, and the shift at which it correlates best, with how well."""

    def locate(_view, guess, reach_px):
        return Located(*peak) if abs(peak[0] - guess) <= reach_px else Located(guess, 0)

    def compare(_view, shift=0):
        return Likeness(*np.repeat([BELIEFS[letter] for letter in (there if shift else here)], 4, axis=0).T)

    looks = {"before": look_at(5.25), "after": look_at(5.5), "now_s": 5.5, "is_cut": is_cut, "camera": camera}
    seen = {"covers": lambda _: is_detected, "detects": lambda *_: is_detected, "hints_at": lambda _: is_hinted}
    return SimpleNamespace(**looks, **seen, compare=compare, locate=locate, is_calm=lambda view: view.is_calm)


def letters(shift=0):
    return Match("letters", shift)


RULES = {
    "calm pixels need no comparer": ({"is_calm": True}, {}, letters()),
    "nor does a known logo that is detected": ({"is_fixture": True}, {"is_detected": True}, letters()),
    "or that the scout sees": ({"is_fixture": True}, {"is_hinted": True}, letters()),
    "a sure sign outlives a cut": (SIGN, {"peak": (3, 0.7), "is_cut": True}, letters(3)),
    "a doubtful one does not": (SIGN, {"peak": (3, 0.5), "is_cut": True}, None),
    "but it is followed within a shot": (SIGN, {"peak": (3, 0.5)}, letters(3)),
    "unless it was hidden and is not detected": (SIGN | {"is_hidden": True}, {"peak": (3, 0.5)}, None),
    "a sign is sought where the camera takes it": (
        SIGN, {"peak": (90, 0.7), "camera": Camera(1, 85), "is_detected": True}, letters(90),
    ),
    "a crawl that correlates badly is known by its letters": (CRAWL, {"there": SAME}, letters(-25)),
    "a drawn logo is known by correlation": ({}, {"here": 8 * " ", "peak": (0, 0.7)}, letters()),
    "a line may have been nudged": ({}, {"there": SAME, "peak": (3, 0.7)}, letters(3)),
    "but not if nothing correlates": ({}, {"there": SAME, "peak": (3, 0.1)}, None),
    "nor if it was hidden and is not detected": ({"is_hidden": True}, {"there": SAME, "peak": (3, 0.7)}, None),
    "a logo may shimmer": ({"is_fixture": True}, {"here": "sssdssss"}, letters()),
    "a caption may not": ({}, {"here": "sssdssss"}, None),
    "a young line with new ends may be a crawl": (
        {"is_young": True, "box": CORNER}, {"there": "sssssrrr", "peak": (-20, 0.7)}, letters(-20),
    ),
    "a clock may change whole": ({"is_ticking": True}, {"here": 8 * "r", "is_detected": True}, Match("ticked")),
    "but it does not tick by vanishing": ({"is_ticking": True}, {"is_detected": True}, None),
    "in a corner any digit may tick": (
        {"box": CORNER, "changed_s": 5}, {"here": "rsssssss", "is_detected": True}, Match("ticked"),
    ),
    "among the subtitles only the last may": ({"changed_s": 5}, {"here": "rsssssss", "is_detected": True}, None),
}  # fmt: skip


@pytest.mark.parametrize(("facts", "evidence", "found"), RULES.values(), ids=RULES)
def test_rule(facts, evidence, found):
    assert match(Line(**facts), step_with(**evidence), flow=0) == found


def test_a_line_that_was_still_is_sought_where_its_neighbour_went():
    leader, row = Line(is_in_motion=True, velocity=-320j), Line()
    assert matches_of([row, leader], step_with(peak=(-80j, 0.9))) == {leader: letters(-80j), row: letters(-80j)}


@pytest.mark.parametrize(
    ("facts", "here", "shift", "width"),
    [
        ({}, "sssrrrrr", -20, 60),
        ({"is_column": True}, "sssrrrrr", -20, 160),
        ({}, "rrrrsrrr", -20, 160),
        ({}, "sssrrrrr", 0, 160),
    ],
)
def test_a_label_sheds_only_a_part_that_runs_beside_it(facts, here, shift, width):
    line, step = Line(**facts), step_with(here, SAME, (shift, 0.9))
    assert (sheds_crawl(line, step.compare(line.anchor), step), line.box.width) == (width < 160, width)
