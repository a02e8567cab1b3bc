"""What passes between the detector's stages."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import FINEST, GRIDS, Floats
from vidtext.core.records.looks import Look

RELEASE_SHARE = 0.5  # of the threshold


class Span(NamedTuple):
    """Frames in a row that share one set of block scores. Only the first was scored."""

    first_frame: int
    last_frame: int
    start_s: float
    end_s: float
    scores: Floats
    look: Look


@dataclass(frozen=True)
class Levels:
    """A block becomes text at `high`, and stays text down to `low`."""

    high: float

    @property
    def low(self) -> float:
        return self.high * RELEASE_SHARE

    def differ(self, before: Floats, after: Floats) -> bool:
        """Whether text may have come or gone between two frames. Text that only moved has not."""
        lesser, greater = sorted((before.max(), after.max()))
        if lesser < self.high <= greater or lesser < self.low <= greater:
            return True
        return greater >= self.high and (self._vanished(before, after) or self._vanished(after, before))

    def _vanished(self, before: Floats, after: Floats) -> bool:
        nearby = cv2.dilate(after[FINEST].reshape(GRIDS[-1], -1), np.ones((3, 3), np.uint8)).ravel()
        return bool(((before[FINEST] >= self.high) & (nearby < self.low)).any())
