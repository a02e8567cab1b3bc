"""What the detector keeps of a scored frame: its block scores, its lines of text and its brightness."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from vidtext.core.lines import find_lines
from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels
from vidtext.core.records.scoring import Line, Scores


@dataclass(frozen=True, eq=False)
class Look:
    """A frame without text has no `grey`."""

    blocks: Floats
    lines: list[Line] = field(default_factory=list)
    grey: Pixels = field(default_factory=lambda: np.zeros((0, 0), np.uint8))

    def lines_at(self, box: Box) -> list[Line]:
        return [line for line in self.lines if line.box.overlap(box) > 0.5]


def look_at(pixels: Pixels, scores: Scores, least_score: float) -> Look:
    lines = find_lines(scores, least_score)
    return Look(scores.blocks, lines, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) if lines else Look(scores.blocks)
