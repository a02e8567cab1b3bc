"""What the detector works on: scored frames, and the frames between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Frame, Pixels
from vidtext.core.records.scoring import Line

Found = tuple[Floats, list[Line]]  # the blocks' scores, and the lines


class Edge(NamedTuple):
    """The moment at which a frame comes on screen."""

    frame: int
    time_s: float

    @classmethod
    def before(cls, frame: Frame) -> Edge:
        return cls(frame.index, frame.time_s)

    @classmethod
    def after(cls, frame: Frame) -> Edge:
        return cls(frame.index + 1, frame.time_s + frame.duration_s)


@dataclass(frozen=True, eq=False)
class Look:
    """A sampled frame. It holds the network's small input and not the source's picture, so it is cheap to keep.

    Until it `is_searched` by the finder it has no `lines`. `scout` and `search` each run their network once at most.
    """

    at: Edge
    blocks: Floats
    lines: list[Line]
    pixels: Pixels
    scout: Callable[[], Floats] | None = None
    search: Callable[[], Found] | None = None
    _greys: list[Pixels] = field(default_factory=list)

    @property
    def hints(self) -> Floats:
        """If its stream has a scout, as it must for any look to go unsearched."""
        assert self.scout
        return self.scout()

    @property
    def is_searched(self) -> bool:
        return not self.search

    def searched(self) -> Look:
        if not self.search:
            return self
        blocks, lines = self.search()
        return replace(self, blocks=blocks, lines=lines, search=None)

    @property
    def bounds(self) -> Box:
        return Box(0, 0, self.pixels.shape[1], self.pixels.shape[0])

    def fractions(self, box: Box) -> Box:
        return box.scaled(1 / self.pixels.shape[1], 1 / self.pixels.shape[0])

    def grey(self, halvings: int = 0) -> Pixels:
        if not self._greys:
            self._greys.append(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY))
        while len(self._greys) <= halvings:
            self._greys.append(cv2.pyrDown(self._greys[-1]))
        return self._greys[halvings]


class Stride(NamedTuple):
    """The frames after one look, up to and with the next. Any that a source left out are simply missing."""

    frames: Sequence[Frame]
    look: Look
