"""Finds the frame on which a line came or went, among those that were not scored."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from vidtext.core.records.frames import Frame
from vidtext.core.records.looks import Edge, Look
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.comparer import Likeness, length
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.step import Step, View


def date_arrival(line: Followed, arrival: Step, looks: Sequence[Look]) -> None:
    """Back through the looks in which its letters were already there, or else to the frame that brought them."""
    coming = arrival
    for look in () if line.is_in_motion else reversed(looks):
        if look.at < line.begin:
            coming = replace(arrival, before=look, after=coming.before) if line.begin < arrival.after.at else arrival
            earlier = arrival.compare(line.first, look)
            if earlier.has_changed or earlier.same_share < p.WHOLE_SHARE:
                break
            line.begin = look.at
    if line.begin == looks[0].at or arrival.before is arrival.after:
        line.came = "before"
        return
    if line.begin == arrival.after.at:
        line.begin = edge_of(line.first, arrival, has_come=True, is_still=line.has_crisp_edges)
    line.came = "at a cut" if coming.is_cut else "alone"


def edge_of(view: View, step: Step, *, has_come: bool, is_still: bool) -> Edge:
    """Of a line that is in one of the step's two looks and not in the other."""
    frames = step.frames
    if len(frames) == 1 or not (is_still or step.is_cut):  # it drifted out of sight, on no frame in particular
        return Edge.before(frames[len(frames) // 2])
    if is_still:
        absent = step.compare(view, step.before if has_come else step.after)
        if length(absent.replaced + absent.lost) >= p.CHANGED_FROM:
            first = bisect_left(frames[:-1], True, key=lambda frame: is_there(view, frame, absent, step) == has_come)
            return Edge.before(frames[first])
    return Edge.before(frames[sharpest_change(view, step.before, frames)])


def is_there(view: View, frame: Frame, absent: Likeness, step: Step) -> bool:
    """Asks only of the letters that differ, which may be one."""
    now, telling = step.compare(view, frame), absent.replaced + absent.lost
    return length(telling * now.same) > length(telling * (now.replaced + now.lost))


def sharpest_change(view: View, before: Look, frames: Sequence[Frame]) -> int:
    patches = [view.patch_in(before), *map(view.patch_in, frames)]
    return int(np.argmax([cv2.norm(a, b, cv2.NORM_L1) for a, b in pairwise(patches)]))
