"""Finds the frame on which a line came or went, among those that were not scored."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from vidtext.core.records.frames import Frame
from vidtext.core.records.looks import Edge, Look
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.comparer import Likeness, length
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.motion import Shift, locate
from vidtext.core.tracking.step import Step, View


def date_arrival(line: Followed, arrival: Step, looks: Sequence[Look], is_in_a_flow: bool) -> None:
    """Back through the looks in which its letters were already there, or else to the frame that brought them."""
    coming = arrival
    for look in reversed(looks):
        if look.at < line.begin:
            coming = Step(look, coming.before, (), arrival.comparer) if line.begin < arrival.after.at else arrival
            if not was_in(look, line, arrival):
                break
            line.begin = look.at
    if line.earliest and line.begin < min(line.earliest, arrival.after.at):
        line.begin, line.came = line.earliest, "alone"
        return
    if line.begin == looks[0].at or arrival.before is arrival.after:
        line.came = "before"
        return
    if line.begin == arrival.after.at:
        is_crisp = not (line.is_scenery or (line.is_in_motion and is_in_a_flow))
        line.begin = edge_of(line.first, arrival, has_come=True, is_crisp=is_crisp, velocity=line.velocity)
    line.came = "at a cut" if coming.is_cut else "alone"


def was_in(look: Look, line: Followed, arrival: Step) -> bool:
    """The finder seldom misses overlaid text in motion, so that is sought only in looks that it did not search."""
    first = line.first
    if not line.is_in_motion:  # a still ground would correlate without it
        earlier = arrival.compare(first, look)
        return not earlier.has_changed and earlier.same_share >= p.WHOLE_SHARE
    if look.is_searched and not line.is_scenery:
        return False
    guess = line.velocity * (look.at.time_s - first.look.at.time_s)
    shift, correlation = locate(first.box, first.look, look, guess, p.NEAR_PX)
    return correlation >= (p.LEAST_CORRELATION if abs(shift - guess) < p.PLAIN_SHIFT_PX else p.SURE_CORRELATION)


def edge_of(view: View, step: Step, *, has_come: bool, is_crisp: bool, velocity: Shift = 0) -> Edge:
    """Of a line that is in one of the step's two looks and not in the other."""

    def likeness(other: Look | Frame, time_s: float) -> Likeness:
        return step.compare(view, other, velocity * (time_s - view.look.at.time_s))

    def is_past_the_edge(frame: Frame) -> bool:
        now = likeness(frame, frame.time_s)
        return (length(telling * now.same) > length(telling * (now.replaced + now.lost))) == has_come

    frames, without = step.frames, step.before if has_come else step.after
    if len(frames) == 1 or not (is_crisp or step.is_cut):  # it drifted out of sight, on no frame in particular
        return Edge.before(frames[len(frames) // 2])
    if is_crisp:
        absent = likeness(without, without.at.time_s)
        telling = absent.replaced + absent.lost  # only the letters that differ are asked, which may be one
        if length(telling) >= p.CHANGED_FROM:
            return sought(step, lambda _, among: bisect_left(among[:-1], True, key=is_past_the_edge))
    return sought(step, partial(sharpest_change, view))


def sought(step: Step, find: Callable[[Look | Frame, Sequence[Frame]], int]) -> Edge:
    """`find` takes what is before some frames, and picks the first of them that is past the edge.

    Spare frames are asked last, and often not at all, since encoders seldom put one beside a cut.
    """
    frames = step.frames
    at_hand = [n for n, frame in enumerate(frames) if not frame.is_spare or frame is frames[-1]]
    found = find(step.before, [frames[n] for n in at_hand])
    first = at_hand[found - 1] + 1 if found else 0
    left = frames[first : at_hand[found] + 1]
    return Edge.before(left[find(frames[first - 1] if first else step.before, left)])


def sharpest_change(view: View, before: Look | Frame, frames: Sequence[Frame]) -> int:
    patches = [view.patch_in(before), *map(view.patch_in, frames)]
    return int(np.argmax([cv2.norm(a, b, cv2.NORM_L1) for a, b in pairwise(patches)]))
