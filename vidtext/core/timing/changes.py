"""Tells the sampler whether an edge may lie between two scored frames."""

import numpy as np

from vidtext.core.records.blocks import FINEST, Mask
from vidtext.core.records.looks import Look
from vidtext.core.records.spans import Levels
from vidtext.core.tracking.strokes import match


def changed_blocks(before: Look, after: Look, levels: Levels) -> Mask:
    """The finest blocks under any line that came, went or was replaced."""
    changed: Mask = np.zeros_like(FINEST)
    for look, other in (before, after), (after, before):
        for line in look.lines:
            already_matched = look is after and before.lines_at(line.box)
            if line.score >= levels.high and not already_matched and match(line, look, other).changed:
                changed |= line.share > 0
    return np.asarray(changed & FINEST)


def restless_blocks(first_half: Mask, middle: Look, second_half: Mask) -> Mask:
    """Text that changes in both halves of a stride is changing all the time, and has no edge to find."""
    with_text = np.any([line.share > 0 for line in middle.lines], axis=0)
    return np.asarray(first_half & second_half & with_text)
