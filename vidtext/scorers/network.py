"""What both workers share: the network sees the whole picture, and then takes a second look at doubtful lines.

The second look is the same network on a small crop, scaled so that the line has the height that it reads best.
Text grows clearer that way, and rows of windows or buttons do not.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import cv2
import numpy as np

from vidtext.core.lines import cut_lines, find_lines
from vidtext.core.records.blocks import FINEST, GRIDS, Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Picture, Pixels, input_size
from vidtext.core.records.scoring import Line, ModelInfo, Scores

DOUBTFUL_FROM, SURE_FROM = 0.25, 0.97
MOST_CROPS = 3  # a picture
CROP_PX = 192, 96
LINE_HEIGHT_PX = 32
LEAST_ZOOM, MOST_ZOOM = 0.25, 3


class NetworkScorer(ABC):
    model: ModelInfo

    @abstractmethod
    def run(self, pictures: Sequence[Pixels]) -> list[Scores]:
        """The network alone, on pictures whose sides are whole cells."""

    def first_looks(self, pictures: Sequence[Picture]) -> list[Scores]:
        """With their `pixels`."""
        scaled = [picture.rgb(input_size(picture.size, self.model.short_side_px)) for picture in pictures]
        return [scores._replace(pixels=pixels) for pixels, scores in zip(scaled, self.run(scaled), strict=True)]

    def score(self, pictures: Sequence[Picture]) -> list[Scores]:
        firsts = self.first_looks(pictures)
        firsts = [s._replace(lines=cut_lines(s)) if s.blocks.max() >= DOUBTFUL_FROM else s for s in firsts]
        scaled = [scores.pixels for scores in firsts if scores.pixels is not None]
        found = [sorted(find_lines(scores, DOUBTFUL_FROM), key=lambda line: -line.score) for scores in firsts]
        doubtful = [[line for line in lines if line.score < SURE_FROM][:MOST_CROPS] for lines in found]
        crops = [crop(pixels, line) for pixels, lines in zip(scaled, doubtful, strict=True) for line in lines]
        seconds = iter(self.run(crops))
        return [
            revised(scores, lines, {line.box: opinion(next(seconds)) for line in looked_at})
            for scores, lines, looked_at in zip(firsts, found, doubtful, strict=True)
        ]


def crop(pixels: Pixels, line: Line) -> Pixels:
    zoom = min(MOST_ZOOM, max(LEAST_ZOOM, LINE_HEIGHT_PX / line.height_px))
    x0, y0, x1, y1 = line.box
    warp = np.array([[zoom, 0, (CROP_PX[0] - zoom * (x0 + x1)) / 2], [0, zoom, (CROP_PX[1] - zoom * (y0 + y1)) / 2]])
    return cv2.warpAffine(pixels, warp, CROP_PX, borderMode=cv2.BORDER_REPLICATE)


def opinion(second: Scores) -> float:
    """Of the crop's middle, where the line is."""
    return float(second.blocks[FINEST].reshape(GRIDS[-1], -1)[2:5, 1:6].max())


def revised(scores: Scores, lines: Sequence[Line], opinions: dict[Box, float]) -> Scores:
    """Moves each line's blocks halfway to its second opinion, in log-odds."""
    if not opinions:
        return scores
    gains = np.array([[np.sqrt(odds(opinions.get(line.box, line.score)) / odds(line.score))] for line in lines])
    shares = np.array([line.share for line in lines])
    new_odds = odds(shares * scores.blocks) * gains
    blocks = (new_odds / (1 + new_odds)).max(axis=0)
    # A block beside a line is lit by its halo, and must fall with it.
    blocks = np.where(shares.any(axis=0), blocks, np.minimum(scores.blocks, blocks.max()))
    return scores._replace(blocks=blocks.astype(np.float32))


def odds(score: Floats | float) -> Floats:
    return np.asarray((score + 1e-4) / (1 - score + 1e-4))
