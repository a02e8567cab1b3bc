"""Finds the frame on which a line came or went, among those that were not scored."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from vidtext.core.records.frames import Frame
from vidtext.core.records.looks import Edge, Look
from vidtext.core.tracking.comparer import Likeness, length
from vidtext.core.tracking.matching import LEAST_INK
from vidtext.core.tracking.step import Step, View

CRISP_SHARE = 0.6  # of the change over a stride, in one frame


def edge_of(view: View, step: Step, has_come: bool, is_still: bool) -> Edge:
    """Of a line that is in one of the step's two looks and not in the other."""
    frames = step.frames
    if len(frames) == 1:
        return Edge.before(frames[0])
    if is_still:
        absent = step.compare(view, step.before if has_come else step.after)
        if length(absent.replaced + absent.lost) >= LEAST_INK:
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
