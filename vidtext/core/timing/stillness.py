"""Tells a picture that only repeats an earlier one, as slides, screens, cartoons and title cards do."""

import cv2

from vidtext.core.records.frames import Frame, Pixels, YuvPicture

CELLS = 90  # at least, along the short side: each is about half as high as the smallest text that is found
MOST_LEVELS = 3  # of change in any cell: an encoder's refinements, and far less than the faintest text
AFRESH_EVERY_S = 2  # so that which frames are scored does not hang on where a scan began
GLANCE_PX, GLANCE_LEVELS = 16, 32


def is_repeat(frame: Frame, earlier: Frame) -> bool:
    """Only a decoder's planes are cheap enough to compare. Colour counts too: text may be as bright as its ground."""
    if frame.time_s // AFRESH_EVERY_S != earlier.time_s // AFRESH_EVERY_S or frame.picture.size != earlier.picture.size:
        return False
    now, was = (each.picture.yuv() if isinstance(each.picture, YuvPicture) else None for each in (frame, earlier))
    return bool(now and was and all(map(is_unchanged, now.planes, was.planes, strict=True)))


def is_unchanged(plane: Pixels, earlier: Pixels) -> bool:
    """A glance at a few pixels settles nearly every picture from a camera."""
    few = slice(None, None, GLANCE_PX), slice(None, None, GLANCE_PX)
    if plane.shape != earlier.shape or cv2.norm(plane[few], earlier[few], cv2.NORM_INF) > GLANCE_LEVELS:
        return False
    change = cv2.absdiff(plane, earlier)
    while min(change.shape) >= 2 * CELLS:
        change = cv2.resize(change, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return bool(change.max() <= MOST_LEVELS)
