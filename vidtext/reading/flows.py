"""Text that runs through the picture: how far it has gone, and the long picture that a crawl makes."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from vidtext.core.records.boxes import WHOLE, Box, enclosing
from vidtext.core.records.events import Glimpse
from vidtext.core.records.frames import Picture, Pixels
from vidtext.reading.samples import ACROSS, Crop

LINE_PX = 36  # in a strip
PIECE = 10, 18  # the least and the most line heights that are read at a time
MARGIN_PX = round(1.3 * LINE_PX)
LEAST_MATCH = 0.5


class Travel:
    """How far a track has gone, in fractions of the picture. Its lines come and go, and each counts from its own 0."""

    def __init__(self) -> None:
        self.offset, self.time_s = 0j, -math.inf
        self._velocities: deque[complex] = deque(maxlen=5)
        self._latest: dict[int, complex] = {}

    @property
    def velocity(self) -> complex:
        """It is steady, so a median outvotes a line that was matched in the wrong place."""
        recent = self._velocities or [0j]
        return complex(median(v.real for v in recent), median(v.imag for v in recent))

    def follow(self, glimpses: Sequence[Glimpse]) -> None:
        """Those of one frame, which is later than any before."""
        time_s, now = glimpses[0].frame.time_s, {glimpse.line: complex(*glimpse.travel) for glimpse in glimpses}
        since_s = time_s - self.time_s if self._latest else 0
        steps = [step for line in sorted(now.keys() & self._latest.keys()) if (step := now[line] - self._latest[line])]
        if steps:
            self._velocities.append(sorted(steps, key=abs)[len(steps) // 2] / since_s)
        self.offset += self.velocity * since_s
        self._latest, self.time_s = now, time_s

    def offset_at(self, time_s: float) -> complex:
        return self.offset + self.velocity * (time_s - self.time_s)


class Strip:
    """Paints each frame's view of a band where it fits on the earlier ones. The text runs towards column 0.

    A column is taken from the frame that had it nearest the band's middle, away from the labels that hide its ends.
    """

    def __init__(self) -> None:
        self.pixels: Pixels = np.zeros((0, 0, 3), np.uint8)
        self._depths = np.zeros(0)
        self._place = 0.0  # of the picture's edge, in columns
        self._settled = 0  # no later frame will paint before this column
        self._taken = 0

    def paint(self, band: Pixels, first: int, moved: float) -> None:
        """`band` begins `first` columns from the picture's edge, and the text has `moved` so many since the last."""
        if not self.pixels.size:
            self.pixels, self._place, moved = band[:, :0], -first, 0
        self._place += moved
        self._place += self._error(band, round(self._place) + first, reach=round(4 + moved / 3))
        start = min(round(self._place) + first, self.pixels.shape[1])
        along = np.arange(band.shape[1])
        depths = np.minimum(along, along[::-1])[max(0, -start) :]
        band, start = band[:, max(0, -start) :], max(0, start)
        if (more := start + len(depths) - len(self._depths)) > 0:
            self.pixels = cv2.hconcat([self.pixels, band[:, -more:]]) if self.pixels.size else band.copy()
            self._depths = np.append(self._depths, np.full(more, -1))
        better = np.flatnonzero(depths > self._depths[start : start + len(depths)])
        self.pixels[:, start + better], self._depths[start + better] = band[:, better], depths[better]
        self._settled = start + len(depths) - len(along) // 2

    def take(self) -> tuple[Pixels, int, int] | None:
        """Cuts off a settled piece, in the widest gap between letters. It has a margin outside the two columns."""
        least, most = (self._taken + length * LINE_PX for length in PIECE)
        if self._settled < most + MARGIN_PX:
            return None
        grey = cv2.cvtColor(self.pixels[:, least:most], cv2.COLOR_RGB2GRAY)[LINE_PX // 2 : -LINE_PX // 2]
        detail = np.abs(cv2.Laplacian(grey, cv2.CV_32F, ksize=3)).max(axis=0)[None]
        detail = np.sum([cv2.blur(detail, (width, 1)) for width in (3, LINE_PX // 4, LINE_PX // 2)], axis=0)
        at = least + int(np.argmin(detail))
        piece, gone = (self.pixels[:, : at + MARGIN_PX], self._taken, at), at - MARGIN_PX
        self.pixels, self._depths = self.pixels[:, gone:].copy(), self._depths[gone:]
        self._place, self._settled, self._taken = self._place - gone, self._settled - gone, MARGIN_PX
        return piece

    def close(self) -> list[tuple[Pixels, int, int]]:
        """All that is left."""
        self._settled = self.pixels.shape[1]
        return [*iter(self.take, None), *[(self.pixels, self._taken, self._settled)] * (self._settled > self._taken)]

    def _error(self, band: Pixels, start: int, reach: int) -> int:
        """The engine follows the text in a small picture, which is not exact enough for a seam within a letter."""
        shared = min(band.shape[1], self.pixels.shape[1] - start - reach)
        x0 = max(reach - start, shared // 2 - 3 * band.shape[0], shared // 5)
        x1 = min(x0 + 6 * band.shape[0], shared)
        if x1 - x0 < LINE_PX:
            return 0
        field = self.pixels[:, start + x0 - reach : start + x1 + reach]
        field, template = (cv2.cvtColor(part, cv2.COLOR_RGB2GRAY) for part in (field, band[:, x0:x1]))
        field, template = (cv2.Sobel(grey, cv2.CV_32F, 1, 0) for grey in (field, template))
        least, best, _, (x, _) = cv2.minMaxLoc(cv2.matchTemplate(field, template, cv2.TM_CCOEFF_NORMED))
        return int(x - reach) if best >= LEAST_MATCH and best > least else 0


class Crawl:
    """Gives a crawl's picture in pieces, in the order in which they came, and keeps only what is still in view."""

    def __init__(self) -> None:
        self._strip, self._travel = Strip(), Travel()
        self._band: Box | None = None
        self._runs_right = False
        self._first: Glimpse | None = None  # it waits for the next, which tells which way the text runs

    def add(self, glimpses: Sequence[Glimpse]) -> list[Crop]:
        """Those of one frame."""
        before = self._travel.offset
        self._travel.follow(glimpses)
        longest = max(glimpses, key=lambda glimpse: glimpse.box.width)
        if not self._band:
            first, self._first = self._first, longest
            if not (first and longest.travel[0] and longest.box.area):
                return []
            self._band, self._runs_right, self._first = widened(longest.box, [first]), longest.travel[0] > 0, None
            self._paint(first.frame.picture, self._band, 0)
        self._band = widened(self._band, glimpses)
        self._paint(longest.frame.picture, self._band, abs((self._travel.offset - before).real))
        return [self._crop(*piece) for piece in iter(self._strip.take, None)]

    def close(self) -> list[Crop]:
        return [self._crop(*piece) for piece in self._strip.close()]

    def _paint(self, picture: Picture, band: Box, moved: float) -> None:
        across = LINE_PX / band.height * picture.size[0] / picture.size[1]  # the picture's width, in columns
        first, last = int(band.x0 * across), int(band.x1 * across) + 1
        area = band._replace(x0=first / across, x1=last / across).grown(0, ACROSS * band.height)
        pixels = picture.crop(area, (last - first, round(LINE_PX * (1 + 2 * ACROSS))))
        if self._runs_right:
            pixels, first = cv2.flip(pixels, 1), -last
        self._strip.paint(pixels, first, moved * across)

    def _crop(self, pixels: Pixels, start: int, end: int) -> Crop:
        height, width = pixels.shape[:2]
        if self._runs_right:
            pixels, start, end = cv2.flip(pixels, 1), width - end, width - start
        box = Box(start, 0, end, height).grown(0, -ACROSS * LINE_PX)
        return Crop(pixels, Box(0, 0, width, height), box, 1 if self._runs_right else -1, is_piece=True)


def widened(band: Box, glimpses: Sequence[Glimpse]) -> Box:
    seen = enclosing([band, *(glimpse.box for glimpse in glimpses)]).within(WHOLE)
    return band._replace(x0=seen.x0, x1=seen.x1)
