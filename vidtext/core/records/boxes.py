"""Upright rectangles, in pixels or in fractions of the picture."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return max(0, self.x1 - self.x0)

    @property
    def height(self) -> float:
        return max(0, self.y1 - self.y0)

    @property
    def area(self) -> float:
        return self.width * self.height

    def within(self, other: Box) -> Box:
        return Box(max(self.x0, other.x0), max(self.y0, other.y0), min(self.x1, other.x1), min(self.y1, other.y1))

    def clamped(self, other: Box) -> Box:
        """As `within`, but a box that is wholly outside lands on the border."""
        x0, x1 = (min(max(x, other.x0), other.x1) for x in (self.x0, self.x1))
        y0, y1 = (min(max(y, other.y0), other.y1) for y in (self.y0, self.y1))
        return Box(x0, y0, x1, y1)

    def transposed(self) -> Box:
        return Box(self.y0, self.x0, self.y1, self.x1)

    def shared(self, other: Box) -> float:
        """The area that the two have in common. It is spelt out, since every line asks it of every other."""
        x0, y0, x1, y1 = self
        left, top, right, bottom = other
        if y1 <= top or bottom <= y0 or x1 <= left or right <= x0:
            return 0
        return (min(x1, right) - max(x0, left)) * (min(y1, bottom) - max(y0, top))

    def overlap(self, other: Box) -> float:
        """The share of the smaller box that the two have in common."""
        shared = self.shared(other)
        return shared and shared / min(self.area, other.area)

    def iou(self, other: Box) -> float:
        shared = self.shared(other)
        return shared and shared / (self.area + other.area - shared)

    def grown(self, dx: float, dy: float) -> Box:
        return Box(self.x0 - dx, self.y0 - dy, self.x1 + dx, self.y1 + dy)

    def shifted(self, dx: float, dy: float) -> Box:
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def scaled(self, x: float, y: float) -> Box:
        return Box(self.x0 * x, self.y0 * y, self.x1 * x, self.y1 * y)

    def rounded(self, digits: int) -> Box:
        return Box(*(round(edge, digits) for edge in self))

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns of an array that a box in pixels covers: at least one of each."""
        x0, y0 = max(0, int(self.x0)), max(0, int(self.y0))
        return slice(y0, max(y0 + 1, round(self.y1))), slice(x0, max(x0 + 1, round(self.x1)))


WHOLE = Box(0, 0, 1, 1)


def enclosing(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return Box(min(x0), min(y0), max(x1), max(y1))
