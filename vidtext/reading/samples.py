"""The few crops that are kept of one line, and the one picture that they make."""

import math
from typing import NamedTuple

import cv2

from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.events import Glimpse
from vidtext.core.records.frames import Picture, Pixels, cut

ALONG, ACROSS = 3.2, 0.45  # the margins of a crop, in heights of the line: a box often misses thin or scattered ends
MOST_CROPS = 6
HALVED_FROM_PX = 64
COLUMN_FROM = 1.6  # height over width
SAME_PLACE_PX = 1.5


class Crop(NamedTuple):
    """`area` is what the pixels cover and `box` is the line. Like `travel`, they are in pixels of the source."""

    pixels: Pixels
    area: Box
    box: Box
    travel: complex = 0
    time_s: float = 0
    risen_px: float = 0  # how far its whole track had moved up
    is_piece: bool = False  # of a longer line, whose letters outside the box are not its own

    @property
    def scale(self) -> float:
        return float(self.pixels.shape[0] / self.area.height)

    @property
    def inner(self) -> Box:
        """The line, in the crop's own pixels."""
        return self.box.shifted(-self.area.x0, -self.area.y0).scaled(self.scale, self.scale)

    def recut(self, like: Crop) -> Pixels:
        share = like.area.shifted(-self.area.x0, -self.area.y0).scaled(1 / self.area.width, 1 / self.area.height)
        return cut(self.pixels, share, (like.pixels.shape[1], like.pixels.shape[0]))


def is_column(box: Box) -> bool:
    return box.height > COLUMN_FROM * box.width


def thickness(box: Box) -> float:
    return max(1, box.width if is_column(box) else box.height)


def crop_around(picture: Picture, box: Box) -> Crop:
    """On the source's own grid of pixels, so that crops of a still line lie exactly over each other."""
    across = thickness(box)
    unit = 1 << max(0, math.ceil(math.log2(across / HALVED_FROM_PX)))
    width, height = picture.size
    margins = (max(ACROSS * across, min(box.height, 3 * across)), ALONG * across) if is_column(box) else None
    wide = box.grown(*margins or (ALONG * across, ACROSS * across)).within(Box(0, 0, width, height))
    x0, y0 = int(wide.x0 / unit), int(wide.y0 / unit)
    size = max(1, round(wide.width / unit)), max(1, round(wide.height / unit))
    area = Box(x0, y0, x0 + size[0], y0 + size[1]).scaled(unit, unit)
    return Crop(picture.crop(area.scaled(1 / width, 1 / height), size), area, box)


class Samples:
    """Crops are spread over the time since the line's words last changed."""

    def __init__(self) -> None:
        self.crops: list[Crop] = []
        self.track, self.box, self.travel = 0, WHOLE, 0j
        self.changed_s = self.seen_s = -math.inf
        self.glimpses = 0
        self._every = 1
        self._is_cut_off = True

    def add(self, glimpse: Glimpse, risen: float) -> None:
        """A line that was seen whole is of no more use as it leaves the picture."""
        picture, time_s = glimpse.frame.picture, glimpse.frame.time_s
        width, height = picture.size
        box, travel = glimpse.box.scaled(width, height), complex(glimpse.travel[0] * width, glimpse.travel[1] * height)
        is_cut_off = bool(travel) and glimpse.box.grown(0.003, 0.003).within(WHOLE) != glimpse.box.grown(0.003, 0.003)
        self.track, self.seen_s = glimpse.track, time_s
        if not box.area or (is_cut_off and not self._is_cut_off):
            return
        if glimpse.changed_s > self.changed_s or (self._is_cut_off and travel):
            self.crops, self.glimpses, self._every = [], 0, 1
        self.box, self.travel, self.changed_s, self._is_cut_off = box, travel, glimpse.changed_s, is_cut_off
        if self.glimpses % self._every == 0:
            if len(self.crops) == MOST_CROPS:
                self.crops, self._every = self.crops[::2], 2 * self._every
            self.crops.append(crop_around(picture, box)._replace(travel=travel, time_s=time_s, risen_px=risen * height))
        self.glimpses += 1

    def views(self) -> list[Crop]:
        """Those at the line's last place have its last box, which is the best known."""
        return [c._replace(box=self.box) if abs(c.travel - self.travel) < SAME_PLACE_PX else c for c in self.crops]


def fused(views: list[Crop]) -> list[Crop]:
    """Pictures to read, best first: the median of those that lie over each other, and then single ones."""
    whole = [view for view in views if view.box.within(view.area).area >= 0.98 * view.box.area] or views
    stack = max(([other for other in whole if other.box == view.box] for view in whole), key=len)
    singles = sorted(whole, key=lambda view: -clarity(view))
    if len(stack) < 3:
        return singles
    stack = stack[1 - len(stack) % 2 :]  # the first is the likeliest to be in a fade
    return [stack[-1]._replace(pixels=median([view.recut(stack[-1]) for view in stack])), *singles]


def clarity(view: Crop) -> float:
    """A longer line counts for more, since a shorter one may be only a part."""
    line = view.pixels[view.inner.slices]
    return cv2.norm(cv2.Laplacian(line, cv2.CV_16S)) / view.scale if line.size else 0


def median(pictures: list[Pixels]) -> Pixels:
    """Sorting whole pictures against each other is many times faster than NumPy's median."""
    for done in range(len(pictures) // 2 + 1):
        for n in range(len(pictures) - 1 - done):
            pictures[n : n + 2] = cv2.min(*pictures[n : n + 2]), cv2.max(*pictures[n : n + 2])
    return pictures[len(pictures) // 2]
