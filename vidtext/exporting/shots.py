"""Finds a video's cuts, for the edit lists that reach to them."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidtext.core.records.frames import Frame
from vidtext.core.records.result import Result
from vidtext.core.records.tracks import Track
from vidtext.exporting.outputs import Outputs
from vidtext.exporting.rereading import Rereading
from vidtext.sinks.edl import Edit, edits_of

SIZE = 48, 27
LEAST_CHANGE = 6  # levels of 255, in the median cell, so that text which comes or goes is no cut
LEAST_RATIO = 3  # to the change between the frames nearby, so that fast motion is none
NEARBY_FRAMES = 3  # on each side


def edits_for(
    result: Result, tracks: Iterable[Track], outputs: Outputs, video: Rereading, label: str = "TEXT"
) -> list[Edit]:
    cuts_s = cuts_in(video.frames()) if outputs.to_cuts else None
    return edits_of(result, tracks, label, handles=outputs.handles, merge=outputs.merge_events, cuts_s=cuts_s)


def cuts_in(frames: Iterable[Frame]) -> list[float]:
    """The time of each shot's first frame, but for the first shot's. A dissolve is not a cut."""
    times_s, changes, before = [], [], None
    for frame in frames:
        small = frame.picture.rgb(SIZE)
        if before is not None:
            times_s.append(frame.time_s)
            changes.append(np.median(cv2.absdiff(small, before).max(axis=2)))
        before = small
    if not changes:
        return []
    nearby = np.sort(sliding_window_view(np.pad(changes, NEARBY_FRAMES), 2 * NEARBY_FRAMES + 1))[:, -3]
    return [times_s[n] for n in np.flatnonzero(changes >= np.maximum(LEAST_CHANGE, LEAST_RATIO * nearby))]
