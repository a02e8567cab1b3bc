"""Where a box is over time: a few key points, with straight lines between them."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from vidtext.core.records.boxes import Box, enclosing

Waypoint = tuple[float, float, float, float, float]  # a time, and then a box
Path = Sequence[Waypoint]

TOLERANCE = 0.004  # of the picture
MOST_WAYPOINTS = 128


def box_at(path: Path, time_s: float) -> Box:
    """Before and after the path, the box is at its ends."""
    after = bisect_right(path, time_s, key=lambda point: point[0])
    if not 0 < after < len(path):
        return Box(*path[min(after, len(path) - 1)][1:])
    (start_s, *first), (end_s, *second) = path[after - 1], path[after]
    share = (time_s - start_s) / (end_s - start_s)
    return Box(*(a + share * (b - a) for a, b in zip(first, second, strict=True)))


def swept(path: Path) -> Box:
    return enclosing(Box(*point[1:]) for point in path)


def thinned(path: Path) -> list[Waypoint]:
    """Douglas and Peucker's method, worst point first, so that a path of any length keeps a bounded number."""
    if len(path) < 3:
        return list(path)
    points, kept = np.array(path), [0, len(path) - 1]
    times = points[:, 0]
    while len(kept) < MOST_WAYPOINTS:
        errors = np.max([abs(np.interp(times, times[kept], edge[kept]) - edge) for edge in points.T[1:]], axis=0)
        if errors.max() <= TOLERANCE:
            break
        kept = sorted([*kept, int(errors.argmax())])
    return [path[n] for n in kept]


def united(paths: Sequence[Path]) -> list[Waypoint]:
    """Around all the boxes that are there at each time."""
    if len(paths) == 1:
        return thinned(paths[0])
    arrays = [np.array(path) for path in paths]
    times = np.unique(np.concatenate([points[:, 0] for points in arrays]))
    boxes = np.array(
        [[np.interp(times, points[:, 0], edge, np.nan, np.nan) for edge in points.T[1:]] for points in arrays]
    )
    around = np.vstack([times, np.nanmin(boxes[:, :2], axis=0), np.nanmax(boxes[:, 2:], axis=0)])
    return thinned(list(map(tuple, around.T.tolist())))
