"""Whether the letters of a line are still the same, whatever has happened behind them.

A small network, from `pipelines/comparer`, answers for every quarter of a line's height along it. It knows that a fade,
a new colour, a cut or a codec's smear changes no word, and that one digit does.
"""

from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats, Mask
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels, Size
from vidtext.core.tracking.parameters import CHANGED_FROM, DOUBTFUL_SHARE, REPLACED_FROM, SAME_SHARE

PATCH_PX, LINE_PX, COLUMN_PX = 20, 16, 4
MARGIN_COLUMNS, MOST_COLUMNS = 2, 200


class Likeness(NamedTuple):
    """For each column along a line, how likely it is that its letter stayed, was replaced, went or came."""

    same: Floats
    replaced: Floats
    lost: Floats
    gained: Floats

    @property
    def ink(self) -> float:
        """The length of the letters that there were."""
        return length(self.same + self.replaced + self.lost)

    @property
    def same_share(self) -> float:
        return length(self.same) / max(self.ink, 0.25)

    @property
    def length(self) -> float:
        return len(self.same) * COLUMN_PX / LINE_PX

    @property
    def changed(self) -> Mask:
        return self.replaced > REPLACED_FROM

    @property
    def has_changed(self) -> bool:
        is_mostly_doubtful = length(self.replaced) >= DOUBTFUL_SHARE * max(self.ink, 0.8)
        return is_mostly_doubtful or length(self.replaced[self.changed]) >= CHANGED_FROM

    @property
    def is_same(self) -> bool:
        return self.same_share >= SAME_SHARE and not self.has_changed


def length(columns: Floats) -> float:
    """In heights of the line."""
    return float(columns.sum()) * COLUMN_PX / LINE_PX


class Window(NamedTuple):
    """How to cut a line's patch. A column of text is cut upright, and laid down."""

    area: Box
    size: Size

    @classmethod
    def around(cls, box: Box, is_column: bool) -> Window:
        across, along = (box.width, box.height) if is_column else (box.height, box.width)
        columns = min(MOST_COLUMNS, max(1, round(along / across * LINE_PX / COLUMN_PX)))
        margins = along / columns * MARGIN_COLUMNS, across * (PATCH_PX / LINE_PX - 1) / 2
        size = COLUMN_PX * (columns + 2 * MARGIN_COLUMNS), PATCH_PX
        area = box.grown(*margins[:: -1 if is_column else 1]).rounded(0)  # whole pixels are cut much faster
        return cls(area, size[::-1] if is_column else size)


class Comparer:
    """For one thread at a time."""

    def __init__(self) -> None:
        graph = files("vidtext").joinpath("weights", "comparer.onnx").read_bytes()
        self._network = cv2.dnn.readNetFromONNX(np.frombuffer(graph, np.uint8))

    def compare(self, before: Pixels, after: Pixels, is_column: bool) -> Likeness:
        """Of two patches from one `Window`."""
        pair = np.dstack([before, after]).transpose((2, 1, 0) if is_column else (2, 0, 1))
        self._network.setInput(np.ascontiguousarray(pair[None], np.float32))
        logits = self._network.forward()[0, :, 0, MARGIN_COLUMNS:-MARGIN_COLUMNS]
        was, now, alike = 0.5 + 0.5 * np.tanh(logits / 2)
        return Likeness(was * now * alike, was * now * (1 - alike), was * (1 - now), now * (1 - was))
